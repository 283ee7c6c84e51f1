package ccnf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/internal/saved"
)

// Inspection says what a model has learned.
type Inspection struct {
	Model   string             `json:"model"` // "ccnf" or "ccrf"
	Targets []TargetInspection `json:"targets"`
}

// TargetInspection is the part of an [Inspection] for one target. Weights are
// those of the field, in the inverse square of the target's unit, or of its logarithm's if it is on a log scale.
type TargetInspection struct {
	Name string `json:"name"`
	// Alpha is Σ α, and AlphaShare its part of a typical node's precision. The edges' shares are the rest.
	Alpha      float64 `json:"alpha"`
	AlphaShare float64 `json:"alpha_share"`
	// SD is the standard deviation of a typical node's label, given all the other labels, or with label noise, outputs.
	SD float64 `json:"sd"`
	// Noise is the standard deviation of the label noise, if the field has that term.
	Noise    float64             `json:"noise,omitempty"`
	Edges    []EdgeInspection    `json:"edges"`
	Features []FeatureInspection `json:"features"` // in the order of the columns, and then the further inputs of Training.MeanForm
	Training TargetResult        `json:"training"`
}

// EdgeInspection says how much one edge type matters.
type EdgeInspection struct {
	Name      string  `json:"name"`
	Sparsity  bool    `json:"sparsity"`
	Weight    float64 `json:"weight"`              // β or γ
	Curvature float64 `json:"curvature,omitempty"` // δ
	Degree    float64 `json:"degree"`              // the mean, over the training nodes, of the sum of their edges' weights
	Share     float64 `json:"share"`               // of a typical node's precision: Weight × Degree + Curvature × Degree² over the total
}

// FeatureInspection says how much one feature matters.
type FeatureInspection struct {
	Name string `json:"name"`
	// Importance is the root mean square change in the gates' prediction, in the target's
	// units, for one standard deviation of the feature. In the CCRF it is the feature's share of Σ α.
	Importance float64 `json:"importance"`
}

// Inspect says what the model has learned.
func (m *Model) Inspect() *Inspection {
	all := &Inspection{Model: "ccnf"}
	for _, t := range m.targets {
		if len(t.Field.Bias) == 0 {
			all.Model = "ccrf"
		}
		w, degrees, unit := t.Field, m.features.Degrees, t.Scaling.Width
		inUnits := func(weight float64) float64 { return min(weight/unit/unit, math.MaxFloat64) }
		trust, total := floats.Sum(w.Alpha), w.Diagonal(degrees)/2
		one := TargetInspection{Name: t.Name, Alpha: inUnits(trust), AlphaShare: trust / total, Edges: []EdgeInspection{}, Training: t.Training.clone()}
		if w.Tau != nil {
			one.Noise = unit / math.Sqrt(w.Tau[0])
		}
		one.SD = math.Hypot(unit/math.Sqrt(2*total), one.Noise)
		for k, weight := range slices.Concat(w.Beta, w.Gamma) {
			one.Edges = append(one.Edges, EdgeInspection{
				Name: m.types.All[k].String(), Sparsity: k >= m.types.Similarity,
				Weight: inUnits(weight), Degree: degrees[k], Share: w.Says(degrees)[k] / total,
			})
			if k < len(w.Delta) {
				one.Edges[k].Curvature = inUnits(w.Delta[k])
			}
		}
		for j, name := range m.features.Names(t.Predictor().Form, m.featureNames(), saved.Each(m.types.All, edges.Type.String)) {
			one.Features = append(one.Features, FeatureInspection{name, t.Importance[j]})
		}
		all.Targets = append(all.Targets, one)
	}
	return all
}

func (m *Model) featureNames() (names []string) {
	if m.schema != nil {
		return m.schema.Encoder.Names()
	}
	for j := range m.features.Scaling.Centre {
		names = append(names, fmt.Sprintf("feature %d", j))
	}
	return names
}

// featuresShown is how many features String lists.
const featuresShown = 10

// String describes each target in a few short tables.
func (in *Inspection) String() string {
	var text strings.Builder
	for _, t := range in.Targets {
		fmt.Fprintf(&text, "%s for %s\n\n", strings.ToUpper(in.Model), strings.Join(t.Training.lines(), "\n"))
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "  what a node follows\tweight\tmean degree\tshare\n  its features\t%.4g\t\t%.1f%%\n", t.Alpha, 100*t.AlphaShare)
		for _, e := range t.Edges {
			kind := "similarity"
			if e.Sparsity {
				kind = "sparsity"
			}
			fmt.Fprintf(table, "  %s %s\t%.4g\t%.3g\t%.1f%%\n", kind, e.Name, e.Weight, e.Degree, 100*e.Share)
			if e.Curvature > 0 {
				fmt.Fprintf(table, "    with curvature\t%.4g\t\t\n", e.Curvature)
			}
		}
		if t.Noise > 0 {
			fmt.Fprintf(table, "  The label noise has an sd of %.4g.\n", t.Noise)
		}
		fmt.Fprintf(table, "  Given all other labels, a typical node's sd is %.4g.\n\n", t.SD)
		features := slices.SortedStableFunc(slices.Values(t.Features), func(a, b FeatureInspection) int {
			return cmp.Compare(b.Importance, a.Importance)
		})
		if len(features) > 0 {
			fmt.Fprintln(table, "  feature\timportance")
		}
		for _, f := range features[:min(len(features), featuresShown)] {
			fmt.Fprintf(table, "  %s\t%.3g\n", f.Name, f.Importance)
		}
		if len(features) > featuresShown {
			fmt.Fprintf(table, "  and %d more\n", len(features)-featuresShown)
		}
		_ = table.Flush() // a strings.Builder cannot fail
		text.WriteString("\n")
	}
	return strings.TrimSpace(text.String())
}
