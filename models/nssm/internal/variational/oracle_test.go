package variational

import (
	"math"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/series"
)

// The oracle is the cost and its gradient written out by hand, one number at a
// time, with none of the layers' algebra.

var halfLogTwoPi = 0.5 * math.Log(2*math.Pi)

// unknown is a mean and a variance, with the cost's derivative by each.
type unknown struct{ mean, variance, dMean, dVariance float64 }

type oracle struct {
	cost     float64
	unknowns map[*layers.Gaussian][]unknown
	gradient map[string][]float64
}

// of returns z's unknowns, or nil if z is nil.
func (o *oracle) of(z *layers.Gaussian) []unknown {
	if z != nil && o.unknowns[z] == nil {
		logVars := z.LogVar.Value().Data()
		for i, mean := range z.Means() {
			o.unknowns[z] = append(o.unknowns[z], unknown{mean: mean, variance: math.Exp(logVars[i])})
		}
	}
	return o.unknowns[z]
}

// gaussian adds G(square, v) to the cost, and returns its derivative by square.
func (o *oracle) gaussian(square float64, v *unknown) float64 {
	precision := math.Exp(2*v.variance - 2*v.mean)
	o.cost += halfLogTwoPi + v.mean + 0.5*square*precision
	v.dMean += 1 - square*precision
	v.dVariance += square * precision
	return 0.5 * precision
}

// prior adds the term of z ~ N(centre, exp 2v).
func (o *oracle) prior(z, centre, v *unknown) {
	gap := z.mean - centre.mean
	d := o.gaussian(gap*gap+z.variance+centre.variance, v)
	z.dMean, z.dVariance = z.dMean+2*gap*d, z.dVariance+d
	centre.dMean, centre.dVariance = centre.dMean-2*gap*d, centre.dVariance+d
}

func knownLogSD(sd float64) *unknown { return &unknown{mean: math.Log(sd)} }

func (o *oracle) hierarchy(p *Posterior) {
	for _, z := range []*layers.Gaussian{p.F.HiddenWeights, p.G.HiddenWeights} {
		for i := range o.of(z) {
			o.prior(&o.of(z)[i], &unknown{}, knownLogSD(1))
		}
	}
	for _, pair := range [][2]*layers.Gaussian{{p.F.Weights, p.vB}, {p.G.Weights, p.vD}, {p.F.Linear, p.vLf}, {p.G.Linear, p.vLg}} {
		weights, scales := o.of(pair[0]), o.of(pair[1])
		for i := range weights {
			o.prior(&weights[i], &unknown{}, &scales[i%len(scales)])
		}
	}
	for _, group := range p.groups {
		centre, logSD := &o.of(group.prior.Centre)[0], &o.of(group.prior.LogSD)[0]
		for i := range o.of(group.members) {
			o.prior(&o.of(group.members)[i], centre, logSD)
		}
		o.prior(centre, &unknown{}, knownLogSD(100))
		o.prior(logSD, &unknown{}, knownLogSD(100))
	}
}

func (o *oracle) observation(p *Posterior, x []float64, s []unknown, u []float64) {
	f := o.forward(p.F, s, u)
	for k := range x {
		if math.IsNaN(x[k]) {
			continue
		}
		miss := x[k] - f.out[k].mean
		square := miss*miss + f.out[k].variance + p.NoiseFloor*p.NoiseFloor
		for j := range s {
			square += f.jacobian[k][j] * f.jacobian[k][j] * s[j].variance
		}
		vn := &o.of(p.NoiseLogSD)[k]
		if p.KnownNoise != nil && p.KnownNoise[k] > 0 {
			vn = knownLogSD(p.KnownNoise[k])
		}
		d := o.gaussian(square, vn)
		f.out[k].dMean, f.out[k].dVariance = -2*miss*d, d
		for j := range s {
			f.dJacobian[k][j] = 2 * d * f.jacobian[k][j] * s[j].variance
			s[j].dVariance += d * f.jacobian[k][j] * f.jacobian[k][j]
		}
	}
	f.backward()
}

// transition uses the thesis's form, (s̄ − ḡ)² + s̃(t) + g̃ − 2ρ (∂g_k/∂s_k) s̃(t−1), which the cost does not.
func (o *oracle) transition(p *Posterior, s, before []unknown, u, rho, dRho []float64) {
	g := o.forward(p.G, before, u)
	for k := range s {
		slopes := append([]float64(nil), g.jacobian[k]...)
		slopes[k]++
		miss := s[k].mean - before[k].mean - g.out[k].mean
		square := miss*miss + s[k].variance + g.out[k].variance - 2*rho[k]*slopes[k]*before[k].variance + p.ProcessFloor*p.ProcessFloor
		for j := range s {
			square += slopes[j] * slopes[j] * before[j].variance
		}
		d := o.gaussian(square, &o.of(p.ProcessLogSD)[k])
		s[k].dMean, s[k].dVariance = s[k].dMean+2*miss*d, s[k].dVariance+d
		before[k].dMean -= 2 * miss * d
		g.out[k].dMean, g.out[k].dVariance = -2*miss*d, d
		for j := range s {
			g.dJacobian[k][j] = 2 * d * slopes[j] * before[j].variance
			before[j].dVariance += d * slopes[j] * slopes[j]
		}
		g.dJacobian[k][k] -= 2 * d * rho[k] * before[k].variance
		before[k].dVariance -= 2 * d * rho[k] * slopes[k]
		dRho[k] -= 2 * d * slopes[k] * before[k].variance
	}
	g.backward()
}

// entropy adds E[log q] of one unknown, and returns the whole derivative by its log variance.
func (o *oracle) entropy(variance, dVariance float64) float64 {
	o.cost -= 0.5 + halfLogTwoPi + 0.5*math.Log(variance)
	return dVariance*variance - 0.5
}

func (o *oracle) sequences(p *Posterior, data series.Series, chain *layers.MarkovChain) {
	n := p.States
	means, logKappa, rho := chain.Mean.Value().Data(), chain.LogVar.Value().Data(), chain.Rho.Value().Data()
	s, dMean, dLogKappa, dRho := make([]unknown, len(means)), make([]float64, len(means)), make([]float64, len(means)), make([]float64, len(means))
	input := data.U.Row
	start := 0
	for _, length := range data.Lengths {
		for t := start; t < start+length; t++ {
			for i := t * n; i < (t+1)*n; i++ {
				s[i] = unknown{mean: means[i], variance: math.Exp(logKappa[i])}
				if t == start {
					o.prior(&s[i], &unknown{}, knownLogSD(1))
				} else {
					s[i].variance += rho[i] * rho[i] * s[i-n].variance
				}
			}
			o.observation(p, data.X.Row(t), s[t*n:][:n], input(t))
			if t > start {
				o.transition(p, s[t*n:][:n], s[(t-1)*n:][:n], input(t-1), rho[t*n:], dRho[t*n:])
			}
		}
		for i := (start+length)*n - 1; i >= start*n; i-- {
			dMean[i], dLogKappa[i] = s[i].dMean, o.entropy(math.Exp(logKappa[i]), s[i].dVariance)
			if i >= (start+1)*n {
				dRho[i] += 2 * rho[i] * s[i-n].variance * s[i].dVariance
				s[i-n].dVariance += rho[i] * rho[i] * s[i].dVariance
			}
		}
		start += length
	}
	o.gradient[chain.Mean.Name()], o.gradient[chain.LogVar.Name()], o.gradient[chain.Rho.Name()] = dMean, dLogKappa, dRho
}

// handDerived returns the cost, and its gradient by parameter name.
func handDerived(p *Posterior, data series.Series, chain *layers.MarkovChain) (float64, map[string][]float64) {
	o := &oracle{unknowns: map[*layers.Gaussian][]unknown{}, gradient: map[string][]float64{}}
	o.sequences(p, data, chain)
	o.hierarchy(p)
	add := func(param *graph.Param, d float64) { o.gradient[param.Name()] = append(o.gradient[param.Name()], d) }
	for z, unknowns := range o.unknowns {
		for _, u := range unknowns {
			add(z.Mean, u.dMean)
			add(z.LogVar, o.entropy(u.variance, u.dVariance))
		}
	}
	return o.cost, o.gradient
}
