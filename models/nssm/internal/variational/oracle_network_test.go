package variational

import (
	"math"

	"github.com/seawhip/seawhip/layers"
)

// partials is a function of a hidden unit's ȳ and ỹ, with its derivative by each.
type partials struct{ value, byMean, byVariance float64 }

// activationByHand returns φ̄, φ′ and r.
func activationByHand(rule layers.MomentRule, y, variance float64) (mean, slope, rest partials) {
	h := math.Tanh(y)
	d := 1 - h*h
	switch rule {
	case layers.LinearActivation:
		return partials{y, 1, 0}, partials{value: 1}, partials{}
	case layers.Taylor:
		return partials{h - h*d*variance, d - variance*d*(1-3*h*h), -h * d}, partials{d, -2 * h * d, 0}, partials{}
	case layers.Cubic:
		v := variance
		return partials{y*y*y + 3*y*v, 3*y*y + 3*v, 3 * y}, partials{3*y*y + 3*v, 6 * y, 3}, partials{18*y*y*v*v + 6*v*v*v, 36 * y * v * v, 36*y*y*v + 18*v*v}
	case layers.Probit:
		return probitByHand(y, variance)
	}
	w := math.Sqrt(3 * variance)
	wByVariance := 1.5 / w
	up, down := math.Tanh(y+w), math.Tanh(y-w)
	dUp, dDown := 1-up*up, 1-down*down
	q := partials{(up + down - 2*h) / 6, (dUp + dDown - 2*d) / 6, (dUp - dDown) / 6 * wByVariance}
	secant := (up - down) / (2 * w)
	return partials{h + q.value, d + q.byMean, q.byVariance},
		partials{secant, (dUp - dDown) / (2 * w), ((dUp+dDown)/2 - secant) / w * wByVariance},
		partials{2 * q.value * q.value, 4 * q.value * q.byMean, 4 * q.value * q.byVariance}
}

func probitByHand(y, variance float64) (mean, slope, rest partials) {
	const unexplained = 1 - 2/math.Pi
	k := 1 / math.Sqrt(1+math.Pi/2*variance)
	kByVariance := -math.Pi / 4 * k * k * k
	h := math.Tanh(k * y)
	mean = partials{h, (1 - h*h) * k, (1 - h*h) * y * kByVariance}
	d := partials{1 - h*h, -2 * h * mean.byMean, -2 * h * mean.byVariance}
	c := unexplained * (1 - k) * (1 - k)
	return mean,
		partials{k * d.value, k * d.byMean, k*d.byVariance + kByVariance*d.value},
		partials{c * d.value, c * d.byMean, c*d.byVariance - 2*unexplained*(1-k)*kByVariance*d.value}
}

type unitByHand struct {
	yWeights, yVariance float64 // y*, ỹ
	mean, slope, rest   partials
}

// variances returns φ̃ and φ*.
func (h unitByHand) variances() (whole, fromWeights float64) {
	gain := h.slope.value * h.slope.value
	return gain*h.yVariance + h.rest.value, gain*h.yWeights + h.rest.value
}

// passByHand is one step's pass through a network. The caller sets the
// derivatives by out and by jacobian, and then calls backward.
type passByHand struct {
	a, a0, b, b0, l     []unknown
	states              []unknown
	in                  []unknown // the states, then the inputs
	units               []unitByHand
	out                 []unknown // f̄ and f*
	jacobian, dJacobian [][]float64
}

func (o *oracle) forward(net *layers.MomentMLP, s []unknown, u []float64) *passByHand {
	p := &passByHand{a: o.of(net.HiddenWeights), a0: o.of(net.HiddenBias), b: o.of(net.Weights), b0: o.of(net.Bias), l: o.of(net.Linear), states: s}
	for _, state := range s {
		p.in = append(p.in, unknown{mean: state.mean, variance: state.variance})
	}
	for _, input := range u {
		p.in = append(p.in, unknown{mean: input})
	}
	for i, bias := range p.a0 {
		y, h := bias.mean, unitByHand{yWeights: bias.variance}
		for j, z := range p.in {
			a := p.a[i*len(p.in)+j]
			y += a.mean * z.mean
			h.yWeights += a.variance * (z.mean*z.mean + z.variance)
			h.yVariance += a.mean * a.mean * z.variance
		}
		h.yVariance += h.yWeights
		h.mean, h.slope, h.rest = activationByHand(net.Rule, y, h.yVariance)
		p.units = append(p.units, h)
	}
	for k, bias := range p.b0 {
		out, slopes := unknown{mean: bias.mean, variance: bias.variance}, make([]float64, len(s))
		for i, h := range p.units {
			b := p.b[k*len(p.units)+i]
			whole, fromWeights := h.variances()
			out.mean += b.mean * h.mean.value
			out.variance += b.mean*b.mean*fromWeights + b.variance*(h.mean.value*h.mean.value+whole)
			for j := range s {
				slopes[j] += b.mean * h.slope.value * p.a[i*len(p.in)+j].mean
			}
		}
		for j, l := range p.linearRow(k) {
			z := p.in[j]
			out.mean += l.mean * z.mean
			out.variance += l.variance * (z.mean*z.mean + z.variance)
			if j < len(s) {
				slopes[j] += l.mean
			}
		}
		p.out, p.jacobian, p.dJacobian = append(p.out, out), append(p.jacobian, slopes), append(p.dJacobian, make([]float64, len(s)))
	}
	return p
}

func (p *passByHand) linearRow(k int) []unknown {
	if p.l == nil {
		return nil
	}
	return p.l[k*len(p.in):][:len(p.in)]
}

// productBackward differentiates a product's mean w̄ z̄ and its variance from the weight, w̃ (z̄² + z̃).
func productBackward(w, z *unknown, dMean, dVariance float64) {
	w.dMean += dMean * z.mean
	w.dVariance += dVariance * (z.mean*z.mean + z.variance)
	z.dMean += dMean*w.mean + 2*dVariance*w.variance*z.mean
	z.dVariance += dVariance * w.variance
}

func (p *passByHand) backward() {
	for k, out := range p.out {
		p.b0[k].dMean += out.dMean
		p.b0[k].dVariance += out.dVariance
		row := p.linearRow(k)
		for j := range row {
			productBackward(&row[j], &p.in[j], out.dMean, out.dVariance)
			if j < len(p.states) {
				row[j].dMean += p.dJacobian[k][j]
			}
		}
	}
	for i := range p.units {
		p.unitBackward(i)
	}
	for j := range p.states {
		p.states[j].dMean += p.in[j].dMean
		p.states[j].dVariance += p.in[j].dVariance
	}
}

func (p *passByHand) unitBackward(i int) {
	h, a := p.units[i], p.a[i*len(p.in):][:len(p.in)]
	whole, fromWeights := h.variances()
	phi := unknown{mean: h.mean.value, variance: whole}
	var dFromWeights, dSlope float64
	for k, out := range p.out {
		b := &p.b[k*len(p.units)+i]
		productBackward(b, &phi, out.dMean, out.dVariance)
		b.dMean += 2 * out.dVariance * b.mean * fromWeights
		dFromWeights += out.dVariance * b.mean * b.mean
		for j, d := range p.dJacobian[k] {
			b.dMean += d * h.slope.value * a[j].mean
			a[j].dMean += d * b.mean * h.slope.value
			dSlope += d * b.mean * a[j].mean
		}
	}
	gain, dRest := h.slope.value*h.slope.value, phi.dVariance+dFromWeights
	dSlope += 2 * h.slope.value * (phi.dVariance*h.yVariance + dFromWeights*h.yWeights)
	dY := phi.dMean*h.mean.byMean + dSlope*h.slope.byMean + dRest*h.rest.byMean
	dYVariance := phi.dMean*h.mean.byVariance + dSlope*h.slope.byVariance + dRest*h.rest.byVariance + phi.dVariance*gain
	dYWeights := dYVariance + dFromWeights*gain

	p.a0[i].dMean += dY
	p.a0[i].dVariance += dYWeights
	for j := range a {
		productBackward(&a[j], &p.in[j], dY, dYWeights)
		a[j].dMean += 2 * dYVariance * a[j].mean * p.in[j].variance
		p.in[j].dVariance += dYVariance * a[j].mean * a[j].mean
	}
}
