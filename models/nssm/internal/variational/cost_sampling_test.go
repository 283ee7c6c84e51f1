package variational

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/layers"
)

// jointDraw is one draw of every unknown from q, with log q − log p by term.
type jointDraw struct {
	random *rand.Rand
	oracle *oracle // only for its table of means and variances
	values map[*layers.Gaussian][]float64
	terms  Terms
}

func negLogNormal(z, mean, logSD float64) float64 {
	standard := (z - mean) * math.Exp(-logSD)
	return halfLogTwoPi + logSD + 0.5*standard*standard
}

func (d *jointDraw) sample(mean, variance float64) float64 {
	z := mean + math.Sqrt(variance)*d.random.NormFloat64()
	d.terms.Entropy -= negLogNormal(z, mean, 0.5*math.Log(variance))
	return z
}

func (d *jointDraw) of(z *layers.Gaussian) []float64 {
	if d.values[z] == nil {
		for _, u := range d.oracle.of(z) {
			d.values[z] = append(d.values[z], d.sample(u.mean, u.variance))
		}
	}
	return d.values[z]
}

func (d *jointDraw) apply(net *layers.MomentMLP, in []float64) []float64 {
	hidden, out := slices.Clone(d.of(net.HiddenBias)), slices.Clone(d.of(net.Bias))
	for i := range hidden {
		hidden[i] += floats.Dot(d.of(net.HiddenWeights)[i*len(in):][:len(in)], in)
	}
	for k := range out {
		out[k] += floats.Dot(d.of(net.Weights)[k*len(hidden):][:len(hidden)], hidden) + floats.Dot(d.of(net.Linear)[k*len(in):][:len(in)], in)
	}
	return out
}

func (d *jointDraw) hierarchy(p *Posterior) {
	for _, z := range slices.Concat(d.of(p.F.HiddenWeights), d.of(p.G.HiddenWeights)) {
		d.terms.Priors += negLogNormal(z, 0, 0)
	}
	for _, pair := range [][2]*layers.Gaussian{{p.F.Weights, p.vB}, {p.G.Weights, p.vD}, {p.F.Linear, p.vLf}, {p.G.Linear, p.vLg}} {
		scales := d.of(pair[1])
		for i, z := range d.of(pair[0]) {
			d.terms.Priors += negLogNormal(z, 0, scales[i%len(scales)])
		}
	}
	for _, group := range p.groups {
		centre, logSD := d.of(group.prior.Centre)[0], d.of(group.prior.LogSD)[0]
		d.terms.Priors += negLogNormal(centre, 0, math.Log(100)) + negLogNormal(logSD, 0, math.Log(100))
		for _, z := range d.of(group.members) {
			d.terms.Priors += negLogNormal(z, centre, logSD)
		}
	}
}

func (d *jointDraw) sequences(c costProblem) {
	p, n := c.weights, c.weights.States
	means, logKappa, rho := c.states.Mean.Value().Data(), c.states.LogVar.Value().Data(), c.states.Rho.Value().Data()
	t := 0
	for _, length := range c.data.Lengths {
		var before []float64
		for range length {
			now := append(make([]float64, n), c.data.U.Row(t)...)
			for k := range n {
				i := t*n + k
				if before == nil {
					now[k] = d.sample(means[i], math.Exp(logKappa[i]))
					d.terms.FirstStates += negLogNormal(now[k], 0, 0)
					continue
				}
				now[k] = d.sample(means[i]+rho[i]*(before[k]-means[i-n]), math.Exp(logKappa[i]))
				d.terms.Transitions += negLogNormal(now[k], before[k]+d.apply(p.G, before)[k], d.of(p.ProcessLogSD)[k])
			}
			for k, f := range d.apply(p.F, now) {
				if x := c.data.X.At(t, k); !math.IsNaN(x) {
					d.terms.Observations += negLogNormal(x, f, d.of(p.NoiseLogSD)[k])
				}
			}
			before = now
			t++
		}
	}
}

// With a linear activation nothing is approximated, so each term must equal its average over draws from q.
func TestLinearCostMatchesSampling(t *testing.T) {
	if testing.Short() {
		t.Skip("draws 30,000 models")
	}
	a := Architecture{Outputs: 2, Inputs: 1, States: 2, ObservationHidden: 2, DynamicsHidden: 2, ObservationLinear: true, DynamicsLinear: true, Rule: layers.LinearActivation}
	c := newCostProblem(t, a, []int{4, 3}, missingCells, 5)
	// Wide posteriors make the variances' share of the cost far larger than the sampling error.
	for _, z := range []*layers.Gaussian{c.weights.F.HiddenWeights, c.weights.F.Weights, c.weights.G.HiddenWeights, c.weights.G.Weights, {Mean: c.states.Mean, LogVar: c.states.LogVar}} {
		if err := z.Set(z.Means(), -1.5); err != nil {
			t.Fatal(err)
		}
	}
	exact, err := c.weights.Terms(c.data, c.states)
	if err != nil {
		t.Fatal(err)
	}
	list := func(c Terms) []float64 {
		return []float64{c.Observations, c.Transitions, c.FirstStates, c.Priors, c.Entropy}
	}
	const draws = 30_000
	random, table := rand.New(rand.NewPCG(1, 2)), &oracle{unknowns: map[*layers.Gaussian][]unknown{}}
	samples := make([][]float64, len(list(exact)))
	for range draws {
		d := &jointDraw{random: random, oracle: table, values: map[*layers.Gaussian][]float64{}}
		d.hierarchy(c.weights)
		d.sequences(c)
		for i, term := range list(d.terms) {
			samples[i] = append(samples[i], term)
		}
	}
	for i, want := range list(exact) {
		mean, sd := stat.MeanStdDev(samples[i], nil)
		if standardError := sd / math.Sqrt(draws); math.Abs(mean-want) > 4*standardError || standardError > 0.01*math.Abs(want) {
			t.Errorf("term %d is %.4f, and sampling gives %.4f ± %.4f", i, want, mean, standardError)
		}
	}
}
