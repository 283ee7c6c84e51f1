package ccnf

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestAFarOffFeatureDoesNotHarmTheCCRF(t *testing.T) {
	config := Config{Similarity: chainLags, CCRF: true, Quick: true}
	cost := func(constants ...float64) float64 {
		sequences := chains(1, 10)
		for q, s := range sequences {
			h, values := fieldtest.NewDense(fieldtest.KnownChain, s.X, 0, nil).H, []float64{}
			for i := range s.Y {
				values = slices.Concat(values, h.RawRowView(i), constants)
			}
			sequences[q].X = mat.NewDense(len(s.Y), 2+len(constants), values)
		}
		_, result := fitted(t, sequences, config)
		return result.Targets[0].Cost
	}
	want := cost()
	for _, constant := range []float64{2000, -1e9} {
		expect.Between(t, fmt.Sprint("the cost with a feature of ", constant), cost(constant), want-0.02, want+0.002)
	}
}

func TestTheUnitOfEdgeWeights(t *testing.T) {
	s := chains(1, 1)[0]
	fit := func(weight float64) (*Result, error) {
		s.Edges = [][]Edge{fieldtest.ChainEdges(len(s.Y), 1)}
		for i := range s.Edges[0] {
			s.Edges[0][i].Weight = weight
		}
		_, result, err := Fit(t.Context(), []Sequence{s}, Config{Similarity: []Edges{Own(0)}, Gates: 2, Quick: true, Iterations: 5})
		return result, err
	}
	want := expect.Must(fit(1))(t).Targets[0].Curve
	for _, weight := range []float64{1 / edges.MaxWeight, edges.MaxWeight} {
		expect.Near(t, fmt.Sprint("the costs with weights of ", weight), expect.Must(fit(weight))(t).Targets[0].Curve, want, 1e-8)
	}
	expect.Near(t, "the costs with vanishing weights", expect.Must(fit(1e-320))(t).Targets[0].Curve, expect.Must(fit(0))(t).Targets[0].Curve, 1e-6)
	_, err := fit(1e51)
	expect.Error(t, err, "nodes 0 and 1", "at most 1e+50")
	_, _, err = Fit(t.Context(), []Sequence{s}, Config{Similarity: []Edges{Links("list", []Link{{From: "0", To: "1", Weight: 1e51}})}})
	expect.Error(t, err, "link 0", "at most 1e+50")
}
