package ccnf

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// noteEdges tells where a table's graph is not what the user may expect.
func (m *Model) noteEdges(f *frame.Frame, b *field.Batch) {
	for k, degree := range edges.Degrees(b.Topologies) {
		e, skipped := m.types.All[k], 0
		if e.Links != nil {
			for range e.Links.Strays(f.Sequences) {
				skipped++
			}
		}
		if degree > 0 && m.features.Degrees[k] == 0 {
			f.Notes = append(f.Notes, fmt.Sprintf("The edges %v join nodes of %s, but joined none in training, so their weight is a guess.", e, f.Table.Source()))
		}
		if degree == 0 && m.features.Degrees[k] > 0 {
			f.Notes = append(f.Notes, fmt.Sprintf("The edges %v join no nodes of %s, though they did in training.", e, f.Table.Source()))
		} else if skipped > 0 {
			f.Notes = append(f.Notes, fmt.Sprintf("%d of the %d edges in %v go to nodes that %s lacks, and were skipped.",
				skipped, len(e.Links.Links), e, f.Table.Source()))
		}
	}
}

// noteUnknown points to the labels that a model of places could use.
func (q *tableQuery) noteUnknown() {
	oneGraph := q.model.schema.Layout.Sequence == ""
	if slices.ContainsFunc(q.model.types.All, func(e edges.Type) bool { return e.Rule.Spatial() || oneGraph && e.Rule.Kind != edges.Lag }) {
		q.Notes = append(q.Notes, "No label is given, so this rests on the features alone. The model does not keep its training labels: "+
			"to use the labelled sites nearby, which is usually more accurate, pass their table with PredictOptions.Known.")
	}
}

// noteReach tells of predictions that are unlike any that were validated.
// It looks at the nodes whose rows are not negative, or at all if rows is nil.
func (m *Model) noteReach(t *target, b *field.Batch, given []float64, rows []int) []string {
	return slices.Concat(t.noteDepths(b, given, rows), m.noteBeyond(t, b, given, rows), t.noteWild(given))
}

// noteWild tells of given labels that no gate could reach, which is past the training labels by more than their range.
// A code for a missing value, another unit, or on the log scale a first zero, would pull all their neighbours along.
func (t *target) noteWild(given []float64) []string {
	var wild []float64
	for i, v := range t.Scaling.Scaled(given) {
		if v < t.Scaling.Floor || v > t.Scaling.Floor+1 {
			wild = append(wild, given[i])
		}
	}
	if wild == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s: %d given label(s), such as %g, lie far outside the range of the training labels. "+
		"They are taken as true, so predictions near them may be far off.", t.Name, len(wild), wild[0])}
}

// notedExcess is how far a feature must lie outside its range for a note, in sds. A new sample seldom does by chance.
const notedExcess = 2

// noteBeyond tells of predictions with a feature far outside the labelled rows' range.
func (m *Model) noteBeyond(t *target, b *field.Batch, given []float64, rows []int) []string {
	count, last, feature, furthest := 0, -1, 0, 0.0
	b.Whole().EachBeyond(t.Span, given, func(row, j int, excess float64) {
		if excess <= notedExcess || rows != nil && rows[row] < 0 || given != nil && !math.IsNaN(given[row]) {
			return
		}
		if row != last {
			count, last = count+1, row
		}
		if excess > furthest {
			feature, furthest = j, excess
		}
	})
	if count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: %d row(s) have a feature far outside the range of the labelled rows, %q by up to %.3g standard deviations. "+
		"Their means are extrapolated, and their intervals are widened by a rule that could not be validated.", t.Name, count, m.featureNames()[feature], furthest)}
}

// noteDepths tells of predictions that lie further from any given label than validation has seen.
func (t *target) noteDepths(b *field.Batch, given []float64, rows []int) (notes []string) {
	if len(b.Types.All) == 0 || !tabular.AnyPresent(given) {
		return nil
	}
	distances, reach, unit := t.distances(b, given)
	beyond, furthest, unreached := 0, 0.0, 0
	for i, distance := range distances {
		switch {
		case rows != nil && rows[i] < 0:
		case distance == edges.Unreached:
			unreached++
		case distance > reach:
			beyond, furthest = beyond+1, max(furthest, distance)
		}
	}
	if seen := fmt.Sprintf("validation saw no distance over %.4g", reach); beyond > 0 {
		if t.Gaps.Reach == 0 {
			seen = "this model was not validated in gaps"
		}
		notes = append(notes, fmt.Sprintf("%s: the predictions of %d row(s) lie further from any label than was validated, up to %.4g %s; %s. "+
			"Their intervals may be too narrow. If these rows were not in the training table, adding them unlabelled validates on gaps more like them.", t.Name, beyond, furthest, unit, seen))
	}
	if unreached > 0 {
		notes = append(notes, fmt.Sprintf("%s: no path of edges joins %d of the predictions to a label, so they rest on the features alone.", t.Name, unreached))
	}
	return notes
}

// distances returns each node's distance from a given label, or edges.Unreached, and the greatest that validation saw.
func (t *target) distances(b *field.Batch, given []float64) (distances []float64, reach float64, unit string) {
	distances = saved.Each(b.Whole().Adjacency().Depths(given), func(depth int) float64 { return float64(depth) })
	if t.Gaps.Map.Errors == nil {
		return distances, float64(max(t.Gaps.Reach, 1)), "edges away"
	}
	for i, distance := range b.Whole().Distances(given) {
		if distances[i] != edges.Unreached {
			distances[i] = distance
		}
	}
	return distances, t.Gaps.Map.Reach, "away, in the coordinates' units"
}

// noteNegative points to the log scale, where a target that was never negative gets bounds that are.
func (t *target) noteNegative(lo []float64) []string {
	negative := len(slices.DeleteFunc(slices.Clone(lo), func(v float64) bool { return !(v < 0) }))
	if !t.NonNegative || negative == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s was never negative in training, but %d of its lower bounds are. Training with Columns.Log = %q rules that out.",
		t.Name, negative, t.Name)}
}
