package sparse

import (
	"fmt"
	"slices"
)

// A Tangent differentiates the selected inverse along some directions, one after another.
//
// It runs A = L D Lᵀ and Takahashi's recurrence on numbers a + Σ bᵢεᵢ + Σ cᵢⱼεᵢεⱼ + …, where
// each εᵢ² is 0 (hyper-dual numbers). Part s of a number is the coefficient
// of the product of the ε whose bits are set in s. It works column by column, on one thread.
type Tangent struct {
	*Pattern
	entries              [][]float64 // by part, then laid out as the columns say
	nodePlace, pairPlace []int32
	bandRows             []int32     // 0, 1, 2, …
	work                 [][]float64 // by part: one column
	reciprocal           []float64   // by part
	places               []int32
}

// CheckTangent reports whether a [Tangent] with so many directions is within the memory limit.
func (p *Pattern) CheckTangent(directions int) error {
	if p.FactorLen()-1 > MaxEntries>>directions {
		return fmt.Errorf("for derivative %d of its inverse, %w", directions, ErrTooDense)
	}
	return nil
}

// NewTangent allocates all that [Tangent.SelectedInverse] needs.
func NewTangent(p *Pattern, directions int) *Tangent {
	t := &Tangent{Pattern: p, reciprocal: make([]float64, 1<<directions)}
	var height int
	if p.band == nil {
		height, t.nodePlace, t.pairPlace = p.general.maxHeight, p.general.nodePlace, p.general.pairPlace
	} else {
		height = p.band.width + 1
		for i := range int32(p.n) {
			t.bandRows, t.nodePlace = append(t.bandRows, i), append(t.nodePlace, i*int32(height))
		}
		for _, pair := range p.pairs {
			t.pairPlace = append(t.pairPlace, t.nodePlace[pair[0]]+pair[1]-pair[0])
		}
	}
	t.places = make([]int32, height)
	for range t.reciprocal {
		t.entries, t.work = append(t.entries, make([]float64, p.FactorLen()-1)), append(t.work, make([]float64, height))
	}
	return t
}

// column returns the place of column j's diagonal entry, which the others follow, and the rows of them all.
func (t *Tangent) column(j int) (start int, rows []int32) {
	if t.band != nil {
		return int(t.nodePlace[j]), t.bandRows[j:min(t.n, j+t.band.width+1)]
	}
	p := &t.general.panels[t.general.panelOf[j]]
	k := j - int(p.first)
	return int(p.values) + k*int(p.height) + k, t.general.rowsOf(p)[k:]
}

// find returns the places of the given rows, in the column of the first of them.
func (t *Tangent) find(some []int32) []int32 {
	start, rows := t.column(int(some[0]))
	at := 0
	for i, row := range some {
		if rows[at] != row {
			skip, _ := slices.BinarySearch(rows[at:], row)
			at += skip
		}
		t.places[i] = int32(start + at)
		at++
	}
	return t.places[:len(some)]
}

// SelectedInverse writes the derivative of the entries of A⁻¹ that lie on the pattern. The result
// and each direction hold the diagonal and then the pairs. A must be positive definite.
func (t *Tangent) SelectedInverse(dst []float64, a Values, directions [][]float64) {
	for _, part := range t.entries {
		clear(part)
	}
	t.place(t.entries[0], a)
	for i, direction := range directions {
		t.place(t.entries[1<<i], Values{direction[:t.n], direction[t.n:]})
	}
	for j := range t.n {
		t.eliminate(j)
	}
	for j := t.n - 1; j >= 0; j-- {
		t.invert(j)
	}
	highest := t.entries[len(t.entries)-1]
	gatherAt(dst[:t.n], highest, t.nodePlace)
	gatherAt(dst[t.n:], highest, t.pairPlace)
}

func (t *Tangent) place(part []float64, a Values) {
	for i, place := range t.nodePlace {
		part[place] = a.Diagonal[i]
	}
	for k, place := range t.pairPlace {
		part[place] = a.OffDiagonal[k]
	}
}

// products yields the parts u and v of two factors, for each term of part u|v of their product.
func (t *Tangent) products(yield func(u, v int) bool) {
	for s := range t.entries {
		for u := range s + 1 {
			if u&s == u && !yield(u, s^u) {
				return
			}
		}
	}
}

// eliminate takes column j from the later ones, and leaves 1/D and L in its place.
func (t *Tangent) eliminate(j int) {
	start, rows := t.column(j)
	r, l := t.reciprocal, t.work
	clear(r)
	r[0] = 1 / t.entries[0][start]
	for u, v := range t.products {
		if u != 0 {
			r[u|v] -= r[0] * t.entries[u][start] * r[v]
		}
	}
	for s := range l {
		clear(l[s][:len(rows)])
		l[s][0] = r[s]
	}
	for u, v := range t.products {
		subtractScaled(l[u|v][1:], -r[u], t.entries[v][start+1:start+len(rows)])
	}
	for i := 1; i < len(rows); i++ {
		places := t.find(rows[i:])
		for u, v := range t.products {
			subtractAt(t.entries[u|v], places, l[u][i], t.entries[v][start+i:])
		}
	}
	for s, part := range t.entries {
		copy(part[start:], l[s][:len(rows)])
	}
}

// invert replaces column j with that of Z = D⁻¹ L⁻¹ + (I − Lᵀ) Z, given the later ones.
func (t *Tangent) invert(j int) {
	start, rows := t.column(j)
	z := t.work
	for s, part := range t.entries {
		clear(z[s][:len(rows)])
		z[s][0] = part[start]
	}
	for i := 1; i < len(rows); i++ {
		places := t.find(rows[i:])
		for u, v := range t.products {
			l, later, sums := t.entries[u][start+i:], t.entries[v], z[u|v][i:]
			sum := l[0] * later[places[0]]
			for k := 1; k < len(places); k++ {
				sum += l[k] * later[places[k]]
				sums[k] -= l[0] * later[places[k]]
			}
			sums[0] -= sum
		}
	}
	for u, v := range t.products {
		z[u|v][0] -= dot(t.entries[u][start+1:start+len(rows)], z[v][1:])
	}
	for s, part := range t.entries {
		copy(part[start:], z[s][:len(rows)])
	}
}
