package ssm

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
)

// Seasonal reports whether any member has seasons.
func (e Ensemble) Seasonal() bool {
	return slices.ContainsFunc(e, func(m *Member) bool {
		return slices.ContainsFunc(m.Linear, func(l Linear) bool { return len(l.Blocks) > firstHarmonic })
	})
}

// After returns the ensemble for a sequence that starts a gap after some earlier steps, of which there is one at least.
// Its seasons start with the shape that those steps showed, so a short history need not teach them again.
func (e Ensemble) After(x, u dense.Matrix, gap float64) Ensemble {
	later := make(Ensemble, len(e))
	for i, m := range e {
		later[i] = new(*m)
		if same := slices.IndexFunc(e[:i], m.sharesBase); same >= 0 {
			later[i].Linear = later[same].Linear
		} else if m.Linear != nil {
			f := m.structure().filtered(x, u)
			later[i].Linear = make([]Linear, len(m.Linear))
			for k, linear := range f.linear {
				later[i].Linear[k] = linear.seasonsAfter(gap + 1)
			}
		}
	}
	return later
}

// structure is the member without its network.
func (m *Member) structure() *Member {
	return &Member{Linear: m.Linear, RestSD: m.RestSD, Gate: m.Gate}
}

func (m *Member) filtered(x, u dense.Matrix) *Filter {
	f := m.NewFilter()
	for t := range x.Rows {
		f.Step(x.Row(t), u.Row(t))
	}
	return f
}

// seasonsAfter returns the model whose harmonics start as the filter expects them so many steps on.
func (f *linearFilter) seasonsAfter(steps float64) Linear {
	l := *f.Linear
	l.Blocks, l.start = slices.Clone(l.Blocks), make([]float64, l.width())
	for i := firstHarmonic; i < len(l.Blocks); i++ {
		b := &l.Blocks[i]
		wave := complex(f.mean[2*i], f.mean[2*i+1]) * cmplx.Rect(1, -steps*math.Atan2(b.Transition[1], b.Transition[0]))
		sd := math.Sqrt((f.cov.At(2*i, 2*i)+f.cov.At(2*i+1, 2*i+1))/2 + math.Abs(steps)*square(b.ProcessSD[0]))
		if sd < b.StartSD[0] { // or all has been forgotten
			l.start[2*i], l.start[2*i+1], b.StartSD = real(wave), imag(wave), [2]float64{sd, sd}
		}
	}
	return l
}

// StructuralSurprise is the negative log density of a sequence under the first member that has seasons, without its network.
func (e Ensemble) StructuralSurprise(x, u dense.Matrix) (total float64) {
	f := e[slices.IndexFunc(e, func(m *Member) bool { return Ensemble{m}.Seasonal() })].structure().NewFilter()
	for t := range x.Rows {
		total += f.Step(x.Row(t), u.Row(t))
	}
	return total
}
