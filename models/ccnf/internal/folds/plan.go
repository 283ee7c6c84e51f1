package folds

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

const usualFolds, maxFolds = 5, 10_000

// A Plan is the folds of a user's cross-validation. They are of sequences, or of the nodes of a single one.
type Plan struct {
	Count  int
	ByNode bool
	FoldOf []int // by sequence, or by row

	bounds []int    // the first row of each of those, and then the number of rows
	names  []string // nil unless a column gives the folds
}

// NewPlan has no folds yet. starts holds each sequence's first row, and then the number of rows.
func NewPlan(starts []int) *Plan {
	if len(starts) == 2 {
		return &Plan{ByNode: true, bounds: sequence.Indices(starts[1] + 1)}
	}
	return &Plan{bounds: starts}
}

// Deal makes so many folds, or for 0 the usual number, with about as many of the targets' labels each.
func (p *Plan) Deal(count int, labels [][]float64, seed uint64) error {
	unit := "sequences"
	if p.ByNode {
		unit = "nodes"
	}
	sizes, labelled := make([]int, len(p.bounds)-1), 0
	for i := range sizes {
		for _, y := range labels {
			sizes[i] += tabular.CountPresent(y[p.bounds[i]:p.bounds[i+1]])
		}
		labelled += min(sizes[i], 1)
	}
	if p.Count = count; count == 0 {
		p.Count = max(min(labelled, usualFolds), 2)
	}
	if labelled == 1 {
		return fmt.Errorf("only one of the %d %s has labels, and cross-validation needs two; on its own, a sequence is validated by node", len(sizes), unit)
	}
	if most := min(labelled, maxFolds); p.Count < 2 || p.Count > most {
		return fmt.Errorf("cannot make %d folds of %d %s with labels: ask for 2 to %d", p.Count, labelled, unit, most)
	}
	p.FoldOf = Deal(sizes, p.Count, rand.New(rand.NewPCG(seed, 1)))
	for i, fold := range p.FoldOf {
		p.FoldOf[i] = max(fold, 0) // what has no label is predicted with the first fold
	}
	return nil
}

// Read takes the folds from a column, which must not be one of the targets.
func (p *Plan) Read(f *frame.Frame, name string, targets []string) error {
	column, err := f.Table.Column(name)
	if err != nil {
		return err
	}
	if slices.Contains(targets, column.Name()) {
		return fmt.Errorf("column %q is a target, so it cannot give the folds", name)
	}
	levels, codes, err := column.Levels()
	if err != nil {
		return err
	}
	if p.Count, p.names = len(levels), levels; p.Count < 2 || p.Count > maxFolds {
		return fmt.Errorf("column %q names %d folds; there must be 2 to %d", name, p.Count, maxFolds)
	}
	if codes = sequence.Take(codes, f.Rows); p.ByNode {
		p.FoldOf = codes
		return nil
	}
	for i, s := range f.Sequences {
		start := p.bounds[i]
		if at := slices.IndexFunc(codes[start:p.bounds[i+1]], func(code int) bool { return code != codes[start] }); at >= 0 {
			return fmt.Errorf("%s: sequence %q is in the folds %q and %q, but a sequence is never split",
				column.Place(f.Rows[start+at]), s.Name, levels[codes[start]], levels[codes[start+at]])
		}
		p.FoldOf = append(p.FoldOf, codes[start])
	}
	return nil
}

// Check refuses a fold that leaves a target nothing to learn from.
func (p *Plan) Check(name string, y []float64) error {
	// Each fold's least and greatest label stand for them all.
	low, high := slices.Repeat([]float64{math.Inf(1)}, p.Count), slices.Repeat([]float64{math.Inf(-1)}, p.Count)
	for i, fold := range p.FoldOf {
		for _, label := range y[p.bounds[i]:p.bounds[i+1]] {
			if !math.IsNaN(label) {
				low[fold], high[fold] = min(low[fold], label), max(high[fold], label)
			}
		}
	}
	for fold := range p.Count {
		least := slices.Min(slices.Concat(low[:fold], low[fold+1:]))
		most := slices.Max(slices.Concat(high[:fold], high[fold+1:]))
		if least > most {
			return fmt.Errorf("all the labels of target %q are in %s, which leaves none to train on", name, p.Describe(fold))
		}
		if !field.Varies(most-least, least) {
			return fmt.Errorf("outside %s target %q is constant (%v), so there is nothing to learn", p.Describe(fold), name, least)
		}
	}
	return nil
}

// Describe names a fold, for a message.
func (p *Plan) Describe(fold int) string {
	if p.names != nil {
		return fmt.Sprintf("fold %q", p.names[fold])
	}
	return fmt.Sprintf("fold %d of %d", fold+1, p.Count)
}
