package regimes

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/internal/dense"
)

// A Regime describes one regime on the training data. It converts to each model's own Regime.
type Regime struct {
	Name   string
	Share  float64   // of the steps
	Length float64   // of the mean stay on the likeliest path; 0 if there is none
	Mean   []float64 // of each output, in the user's units
	Spread []float64
	Moves  []float64 // the probability of each regime at the next step
}

// Names returns the names of n regimes: first the labels, and then numbers from 1 that are no label.
func Names(labels []string, n int) []string {
	names := slices.Clone(labels)
	for number := len(labels) + 1; len(names) < n; number++ {
		if name := strconv.Itoa(number); !slices.Contains(labels, name) {
			names = append(names, name)
		}
	}
	return names
}

// Describe sums up a segmentation of some outputs. A regime with no value of an output is given the mean of all.
func (m Markov) Describe(s Segmentation, x dense.Matrix, lengths []int, labels []string) []Regime {
	described, stays := make([]Regime, len(m.First)), make([]float64, len(m.First))
	for _, run := range Runs(s.Path, lengths) {
		described[run.Regime].Length += float64(run.Steps)
		stays[run.Regime]++
	}
	var values, weights []float64
	for i, name := range Names(labels, len(described)) {
		r := &described[i]
		r.Name, r.Length, r.Moves = name, r.Length/max(stays[i], 1), slices.Clone(m.Next.Row(i))
		for t := range x.Rows {
			r.Share += s.Probabilities.At(t, i) / float64(x.Rows)
		}
		for k := range x.Cols {
			values, weights = values[:0], weights[:0]
			for t := range x.Rows {
				if v := x.At(t, k); !math.IsNaN(v) {
					values, weights = append(values, v), append(weights, s.Probabilities.At(t, i)+1e-100)
				}
			}
			mean, variance := stat.PopMeanVariance(values, weights)
			r.Mean, r.Spread = append(r.Mean, mean), append(r.Spread, math.Sqrt(max(variance, 0)))
		}
	}
	return described
}

// Check refuses a description, such as one from a file, that is not of n regimes and so many outputs.
func Check(described []Regime, n, outputs int) error {
	if len(described) != n || slices.ContainsFunc(described, func(r Regime) bool {
		return len(r.Mean) != outputs || len(r.Spread) != outputs || len(r.Moves) != n
	}) {
		return errors.New("the description of the regimes does not match the model")
	}
	return nil
}

// Clone returns a copy that shares nothing.
func (r Regime) Clone() Regime {
	r.Mean, r.Spread, r.Moves = slices.Clone(r.Mean), slices.Clone(r.Spread), slices.Clone(r.Moves)
	return r
}

// Print writes tables with tabs between their cells, and a column for each regime.
func Print(w io.Writer, described []Regime, outputs []string) {
	line := func(label string, cell func(Regime) string) {
		fmt.Fprint(w, label)
		for _, r := range described {
			fmt.Fprint(w, "\t", cell(r))
		}
		fmt.Fprintln(w)
	}
	line("\nregime", func(r Regime) string { return r.Name })
	line("share of the steps", func(r Regime) string { return fmt.Sprintf("%.1f%%", 100*r.Share) })
	line("typical length", func(r Regime) string { return fmt.Sprintf("%.1f", r.Length) })
	for k, name := range outputs {
		line(name+": mean ± spread", func(r Regime) string { return fmt.Sprintf("%.4g ± %.3g", r.Mean[k], r.Spread[k]) })
	}
	line("\nmoves in one step, to", func(r Regime) string { return r.Name })
	for _, from := range described {
		fmt.Fprint(w, "from ", from.Name)
		for _, p := range from.Moves {
			fmt.Fprintf(w, "\t%.3f", p)
		}
		fmt.Fprintln(w)
	}
}

// Fleeting reports whether a regime is a rare event rather than a mode.
func (r Regime) Fleeting() bool {
	const mostShare, mostLength = 0.05, 1.5
	return r.Length > 0 && r.Length < mostLength && r.Share < mostShare
}

// lastingModes counts the eigenvalues of the moves that keep over half of a memory for a step. There is one for each
// group of regimes that the chain stays in, however it moves about within the group.
func lastingModes(described []Regime) (modes int) {
	moves := mat.NewDense(len(described), len(described), nil)
	for i, r := range described {
		moves.SetRow(i, r.Moves)
	}
	var eigen mat.Eigen
	if !eigen.Factorize(moves, mat.EigenNone) {
		return len(described)
	}
	for _, value := range eigen.Values(nil) {
		if cmplx.Abs(value) > 0.5 {
			modes++
		}
	}
	return modes
}

// A path flickers if most of its stays are no longer than this.
const flickerSteps = 3

// Notes says what the user should know of a segmentation of the training data.
func Notes(s Segmentation, lengths []int, described []Regime, dwell Dwell) (notes []string) {
	runs, brief := Runs(s.Path, lengths), 0
	for _, run := range runs {
		if run.Steps <= flickerSteps {
			brief++
		}
	}
	stay := float64(len(s.Path)) / float64(len(runs))
	switch changes := len(runs) - len(lengths); {
	case changes < len(lengths):
	case dwell == 0 && 2*brief > len(runs):
		notes = append(notes, fmt.Sprintf("The regimes flicker: they change %d times in %d steps, and most last %d steps or fewer. "+
			"If they should last longer, give about how many steps in Config.Dwell.", changes, len(s.Path), flickerSteps))
		const cause = "may only describe noise that is not Gaussian, such as counts, skew or heavy tails"
		if modes := lastingModes(described); modes == 1 {
			notes = append(notes, "The regimes follow each other almost at random, so they "+cause+".")
		} else if modes < len(described) {
			notes = append(notes, fmt.Sprintf("The moves show only %d modes that last, and the other regimes %s. Try Config.Regimes = %[1]d.", modes, cause))
		}
	case 2*stay < float64(dwell):
		notes = append(notes, fmt.Sprintf("Regimes last %.1f steps on average, far fewer than Config.Dwell says: "+
			"the evidence for the changes is too strong to pass over.", stay))
	}
	var unused []string
	for _, r := range described {
		if r.Length == 0 {
			unused = append(unused, r.Name)
		}
	}
	if unused != nil {
		notes = append(notes, fmt.Sprintf("No training step falls in regime %s, so fewer regimes would do.", strings.Join(unused, ", ")))
	}
	return notes
}
