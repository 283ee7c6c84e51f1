package ccnf

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

const usualFolds, maxFolds = 5, 10_000

// deal makes folds with about as many labels each.
func (v *crossValidation) deal(count int) error {
	bounds, unit := v.bounds(), "sequences"
	if v.byNode {
		unit = "nodes"
	}
	sizes, labelled := make([]int, len(bounds)-1), 0
	for i := range sizes {
		for _, y := range v.labels {
			sizes[i] += tabular.CountPresent(y[bounds[i]:bounds[i+1]])
		}
		labelled += min(sizes[i], 1)
	}
	if v.folds = count; count == 0 {
		v.folds = max(min(labelled, usualFolds), 2)
	}
	if labelled == 1 {
		return fmt.Errorf("only one of the %d %s has labels, and cross-validation needs two; on its own, a sequence is validated by node", len(sizes), unit)
	}
	if most := min(labelled, maxFolds); v.folds < 2 || v.folds > most {
		return fmt.Errorf("cannot make %d folds of %d %s with labels: ask for 2 to %d", v.folds, labelled, unit, most)
	}
	v.foldOf = folds.Deal(sizes, v.folds, rand.New(rand.NewPCG(v.config.Seed, 1)))
	for i, fold := range v.foldOf {
		v.foldOf[i] = max(fold, 0) // what has no label is predicted with the first fold
	}
	return nil
}

func (v *crossValidation) readFolds(f *frame.Frame, name string) error {
	column, err := f.Table.Column(name)
	if err != nil {
		return err
	}
	if slices.Contains(v.names, column.Name()) {
		return fmt.Errorf("column %q is a target, so it cannot give the folds", name)
	}
	levels, codes, err := column.Levels()
	if err != nil {
		return err
	}
	if v.folds, v.foldNames = len(levels), levels; v.folds < 2 || v.folds > maxFolds {
		return fmt.Errorf("column %q names %d folds; there must be 2 to %d", name, v.folds, maxFolds)
	}
	if codes = sequence.Take(codes, f.Rows); v.byNode {
		v.foldOf = codes
		return nil
	}
	for i, s := range v.sequences {
		start := v.batch.Starts[i]
		if at := slices.IndexFunc(codes[start:v.batch.Starts[i+1]], func(code int) bool { return code != codes[start] }); at >= 0 {
			return fmt.Errorf("%s: sequence %q is in the folds %q and %q, but a sequence is never split",
				column.Place(f.Rows[start+at]), s.Name, levels[codes[start]], levels[codes[start+at]])
		}
		v.foldOf = append(v.foldOf, codes[start])
	}
	return nil
}

// checkFolds refuses, before any fit, a fold that leaves a target nothing to learn from.
func (v *crossValidation) checkFolds() error {
	for target, name := range v.names {
		// Each fold's least and greatest label stand for them all.
		low, high := slices.Repeat([]float64{math.Inf(1)}, v.folds), slices.Repeat([]float64{math.Inf(-1)}, v.folds)
		bounds := v.bounds()
		for i, fold := range v.foldOf {
			for _, label := range v.labels[target][bounds[i]:bounds[i+1]] {
				if !math.IsNaN(label) {
					low[fold], high[fold] = min(low[fold], label), max(high[fold], label)
				}
			}
		}
		for fold := range v.folds {
			least := slices.Min(slices.Concat(low[:fold], low[fold+1:]))
			most := slices.Max(slices.Concat(high[:fold], high[fold+1:]))
			if least > most {
				return fmt.Errorf("all the labels of target %q are in %s, which leaves none to train on", name, v.describe(fold))
			}
			if !field.Varies(most-least, least) {
				return fmt.Errorf("outside %s target %q is constant (%v), so there is nothing to learn", v.describe(fold), name, least)
			}
		}
	}
	return nil
}

func (v *crossValidation) describe(fold int) string {
	if v.foldNames != nil {
		return fmt.Sprintf("fold %q", v.foldNames[fold])
	}
	return fmt.Sprintf("fold %d of %d", fold+1, v.folds)
}

// bounds returns the first row of each thing that is in a fold, and then the number of rows.
func (v *crossValidation) bounds() []int {
	if v.byNode {
		return sequence.Indices(v.batch.Rows() + 1)
	}
	return v.batch.Starts
}
