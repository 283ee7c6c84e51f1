package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/folds"
)

// calibrate compares the field's held-out errors inside gaps with its sds, on each fold that it has a fit for.
func (t *targetSearch) calibrate(ctx context.Context) error {
	best, scale := t.field, t.scales[t.field.Form.Log]
	members, layouts := best.members, foldCount
	if t.options.Restarts > 0 {
		members = t.judgedFits(best.Setting)
	}
	if t.budget.scarce {
		layouts = 1
	}
	var targets []*field.Target
	var tests []folds.Test
	for fold := range foldCount {
		fits := slices.DeleteFunc(slices.Clone(members), func(key Key) bool { return key.Fold != fold })
		if len(fits) == 0 {
			continue
		}
		w := lengthened(t.averageOf(fits), best.rangeSteps).ScaledBy(1 / best.validation.pair.inflation())
		for _, test := range t.split.InGaps(fits[0].fold(), scale.y, layouts) {
			targets, tests = append(targets, &field.Target{Name: t.name, Scaling: scale.TargetScaling, Field: w}), append(tests, test)
		}
	}
	// Each rank measures all its tests: with parts of the data, they are its own.
	found, cores := make([][]heldOutError, len(tests)), t.run.Cores.AtMost(t.cores/t.usefulThreads(best.Setting))
	err := cores.Each(ctx, len(tests), func(_ context.Context, i int) (err error) {
		found[i], err = t.errorsInGaps(targets[i], tests[i])
		return err
	})
	if err != nil {
		return err
	}
	gaps := t.calibration(slices.Concat(found...))
	gaps.FieldDoubt = t.batch.UsualDoubt(t.averageOf(best.members), scale.TargetScaling, scale.y)
	gaps.UnaidedDoubt = t.batch.UsualDoubt(t.averageOf(t.predicting().members), scale.TargetScaling, scale.y)
	t.locked(func() { t.gaps = gaps })
	return nil
}

// heldOutError is a prediction's error and sd, and how far it lay from the nearest label: in edges, and on the map if there is one.
// Only on a map may the depth be edges.Unreached. Nodes that lie nearer to a label than labels do to each other
// are listed even if they are not scored, with NaN for the miss.
type heldOutError struct {
	miss, sd, distance float64
	depth              int
}

func (t *targetSearch) errorsInGaps(target *field.Target, test folds.Test) (errs []heldOutError, err error) {
	mean, variance, err := test.Conditional(target, test.Given)
	if err != nil {
		return nil, err
	}
	distances := make([]float64, len(mean))
	if t.Types.OnOneMap() {
		distances = test.Distances(test.Given)
	}
	spacing := t.spacings.Widest()
	for row, depth := range test.Adjacency().Depths(test.Given) {
		cutOff := depth == edges.Unreached && distances[row] > 0 && !math.IsInf(distances[row], 1)
		if (depth > 0 || cutOff) && !math.IsNaN(test.Scored[row]) || depth > 0 && depth < spacing {
			errs = append(errs, heldOutError{test.Scored[row] - mean[row], math.Sqrt(variance[row]), distances[row], depth})
		}
	}
	return errs, nil
}

// calibration fits the factors by depth, and then on a map what they leave.
func (t *targetSearch) calibration(errs []heldOutError) field.Calibration {
	var byDepth, near field.Calibrator
	var squares, count float64 // of the errors up to one spacing deep
	for _, e := range errs {
		switch {
		case math.IsNaN(e.miss):
			near.Add(float64(e.depth), 0, e.sd, 1)
		case e.depth > 0:
			labels := t.inSpacings(e.depth)
			byDepth.Add(float64(e.depth), e.miss, e.sd, labels)
			if labels == 1 {
				squares, count = squares+square(e.miss), count+1
			}
		}
	}
	byDepth = field.Pool(t.batch, byDepth, field.Calibrator.Merge)
	gaps := byDepth.Calibration(calibrationPrior)
	if count = t.batch.Total(count); t.spacings.Widest() > 1 && count > 0 {
		near = field.Pool(t.batch, near, field.Calibrator.Merge)
		byDepth.Widen(gaps.Factors, near, t.batch.Total(squares)/count, hiddenNoise, calibrationPrior)
	}
	gaps.Map = t.mapCalibration(slices.DeleteFunc(errs, func(e heldOutError) bool { return math.IsNaN(e.miss) }), gaps)
	return gaps
}

// inSpacings converts a depth from edges to steps between labels, rounding up.
func (t *targetSearch) inSpacings(depth int) int { return (depth-1)/t.spacings.Widest() + 1 }

// mapCalibration measures the errors by distance. Where the sites form groups that no edge joins, it learns nothing of the
// ground between them. New sites there would be joined, and would partly copy labels that may be unrelated.
// So a withheld group counts with an error between that of no label given and the ceiling.
func (t *targetSearch) mapCalibration(errs []heldOutError, gaps field.Calibration) (m field.MapCalibration) {
	var apart []float64
	for _, e := range errs {
		if e.distance > 0 {
			apart = append(apart, e.distance)
		}
	}
	if t.batch.Anywhere(len(apart) == 0) {
		return m
	}
	slices.Sort(apart)
	m.Unit = field.Common(t.batch, stat.Quantile(nearestShare, stat.Empirical, apart, nil))
	var byDistance field.Calibrator
	var unaided, ceiling float64
	t.locked(func() { unaided, ceiling = t.unaidedErrors() })
	between := math.Sqrt(unaided * ceiling)
	for _, e := range errs {
		if e.depth == edges.Unreached {
			byDistance.Add(m.Depth(e.distance), between, between, 1)
			continue
		}
		byDistance.Add(m.Depth(e.distance), e.miss, e.sd*gaps.At(e.depth), t.inSpacings(e.depth))
		m.Reach = max(m.Reach, e.distance)
	}
	byDistance = field.Pool(t.batch, byDistance, field.Calibrator.Merge)
	m.Errors, m.Reach = byDistance.Errors(calibrationPrior), field.Pool(t.batch, m.Reach, math.Max)
	return m
}

// unaidedErrors returns the held-out error with no label given, and the most that any prediction should be expected to err.
// That is when it copies the error of an unrelated label, and so has two errors. It needs the mutex.
func (t *targetSearch) unaidedErrors() (rms, ceiling float64) {
	mean := t.predicting()
	square := cmp.Or(mean.unaided, mean.validation).pair.meanSquare()
	return math.Sqrt(square), math.Sqrt(2 * max(square, t.field.validation.pair.meanSquare()))
}
