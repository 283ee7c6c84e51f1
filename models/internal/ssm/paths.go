package ssm

import (
	"math"
	"math/rand/v2"

	"github.com/seawhip/seawhip/internal/dense"
)

// draws are the random numbers of one set of paths.
type draws struct {
	random *rand.Rand
	// sign is −1 in the second of two sets with one seed. Each path is then the mirror image of another in
	// every draw, which takes most of the sampling error out of their mean.
	sign float64
}

func (d *draws) normal() float64 { return d.sign * d.random.NormFloat64() }

// A Source is a member's belief, ready to be sampled.
type Source struct {
	linear  []linearSource
	network systemSource
}

// Paths are sampled paths of a member, which share one draw of its weights.
type Paths struct {
	*draws
	member  *Member
	linear  []*linearPaths
	network *systemPaths
	signal  dense.Matrix
}

// NewPaths makes the index-th set of a seed. Sets 2i and 2i+1 mirror each other.
func (m *Member) NewPaths(paths int, seed uint64, index int) *Paths {
	p := &Paths{draws: &draws{rand.New(rand.NewPCG(seed, uint64(index/2))), float64(1 - 2*(index%2))}, member: m}
	if m.Network != nil {
		p.network = m.Network.newPaths(paths, p.draws)
	}
	for k := range m.Linear {
		p.linear = append(p.linear, m.Linear[k].newPaths(paths))
	}
	p.signal = dense.New(len(m.Linear), paths)
	return p
}

// Begin draws a path's state. A network on a base is as much noisier than usual as the sequence's rest has lately been large.
func (p *Paths) Begin(path int, from Source) {
	if p.network != nil {
		scale := 1.0
		for _, linear := range from.linear {
			scale *= math.Pow(linear.scale, 1/float64(len(from.linear)))
		}
		p.network.begin(path, from.network, scale)
	}
	for k, linear := range p.linear {
		linear.begin(path, from.linear[k], p.draws)
	}
}

// SetInputs sets those of the paths from ≤ i < to at the present step.
func (p *Paths) SetInputs(from, to int, inputs []float64) {
	if p.network != nil {
		p.network.setInputs(from, to, inputs)
	}
	for _, linear := range p.linear {
		linear.setInputs(from, to, inputs)
	}
}

// Advance moves every path one step on.
func (p *Paths) Advance() {
	if p.network != nil {
		p.network.advance()
	}
	for _, linear := range p.linear {
		linear.advance(p.draws)
	}
}

// Emit returns the present step's outputs without their noise, outputs × paths.
func (p *Paths) Emit() dense.Matrix {
	if p.linear == nil {
		return p.network.emit()
	}
	if clear(p.signal.Data); p.network != nil {
		rest := p.network.emit()
		for k, sd := range p.member.RestSD {
			dense.AddScaled(p.signal.Row(k), sd, rest.Row(k))
		}
	}
	for k, linear := range p.linear {
		linear.emit(p.signal.Row(k), p.network != nil)
	}
	return p.signal
}

// NoiseSD is that of output k on a path.
func (p *Paths) NoiseSD(k, path int) float64 {
	if p.linear != nil {
		return p.member.noiseSD(k) * p.linear[k].scale[path]
	}
	return p.member.noiseSD(k)
}
