package ccnf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
)

// Inspection says what a model has learned.
type Inspection struct {
	Model   string             `json:"model"` // "ccnf" or "ccrf"
	Targets []TargetInspection `json:"targets"`
}

// TargetInspection is the part of an [Inspection] for one target. Weights are
// those of the field, in the inverse square of the target's unit.
type TargetInspection struct {
	Name string `json:"name"`
	// Alpha is Σ α, and AlphaShare its part of a typical node's precision. The edges' shares are the rest.
	Alpha      float64 `json:"alpha"`
	AlphaShare float64 `json:"alpha_share"`
	// SD is the standard deviation of a typical node's label, given all the other labels.
	SD       float64             `json:"sd"`
	Edges    []EdgeInspection    `json:"edges"`
	Features []FeatureInspection `json:"features"` // in the order of the columns
	Training TargetResult        `json:"training"`
}

// EdgeInspection says how much one edge type matters.
type EdgeInspection struct {
	Name     string  `json:"name"`
	Sparsity bool    `json:"sparsity"`
	Weight   float64 `json:"weight"` // β or γ
	Degree   float64 `json:"degree"` // the mean, over the training nodes, of the sum of their edges' weights
	Share    float64 `json:"share"`  // of a typical node's precision: Weight × Degree over the total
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
		weights, trust := slices.Concat(t.Field.Beta, t.Field.Gamma), floats.Sum(t.Field.Alpha)
		total, unit := trust+floats.Dot(weights, m.degrees), t.Scaling.Width*t.Scaling.Width
		one := TargetInspection{
			Name: t.Name, Alpha: trust / unit, AlphaShare: trust / total, SD: math.Sqrt(unit / (2 * total)),
			Edges: []EdgeInspection{}, Training: t.Training.clone(),
		}
		for k, weight := range weights {
			one.Edges = append(one.Edges, EdgeInspection{
				Name: m.types.All[k].String(), Sparsity: k >= m.types.Similarity,
				Weight: weight / unit, Degree: m.degrees[k], Share: weight * m.degrees[k] / total,
			})
		}
		for j, name := range m.featureNames() {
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
	for j := range m.features.Centre {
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
