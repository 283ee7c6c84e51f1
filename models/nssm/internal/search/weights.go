package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/heldout"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
)

// weigh returns at most so many of the finalists, heaviest first, with their weights set. It drops the lightest until all count.
func (t *task) weigh(list []*finalist, most int) []*finalist {
	list = slices.Clone(list)
	slices.SortStableFunc(list, func(a, b *finalist) int { return cmp.Compare(a.error, b.error) })
	list = slices.DeleteFunc(list, func(f *finalist) bool { return f.error >= heldout.Failed && f != list[0] })
	for len(list) > 1 {
		weights := t.validation.Stack(forecastsOf(list), t.priors(list))
		if lightest := floats.MinIdx(weights); len(list) > most || weights[lightest] < leastWeight {
			list = slices.Delete(list, lightest, lightest+1)
			continue
		}
		for i, f := range list {
			f.member.Weight = weights[i]
		}
		slices.SortStableFunc(list, func(a, b *finalist) int { return cmp.Compare(b.member.Weight, a.member.Weight) })
		return list
	}
	list[0].member.Weight = 1
	return list
}

// priors favours the structural fits, which have few parameters, where there are few values, and a cubic law that is nearly exact.
func (t *task) priors(list []*finalist) (priors []float64) {
	values := float64(tabular.CountPresent(t.standard.X.Data))
	for _, f := range list {
		prior := 1.0
		if f.member.Kind != trained.Structural {
			prior = values / (values + flexibleValues)
		}
		if p := f.member.Posterior; p != nil && p.Rule == layers.Cubic {
			prior *= max(chanceMatch/max(f.error, noiseFloor), 1)
		}
		priors = append(priors, prior)
	}
	return priors
}

// mute leaves out of the surprise each fit that finds the held-out steps far more surprising than the best does. It may
// improve the mean, but would excuse every fault that it is too vague to notice. Forecasts hardly show whether a fit knows
// how the outputs move together, so all the chosen ones may be so vague. The best then joins them, with a small weight.
func (t *task) mute(all, chosen []*finalist, most int) []*finalist {
	if t.all.X.Cols == 1 || most == 1 {
		return chosen
	}
	surprises := map[*finalist]float64{}
	for _, f := range all {
		if surprises[f] = math.Inf(1); f.error < clearlyWorse*t.validation.NaiveError(1) || slices.Contains(chosen, f) {
			surprises[f] = t.validation.Surprise(t.model.Describe(f.member))
		}
	}
	best := slices.MinFunc(all, func(a, b *finalist) int { return cmp.Compare(surprises[a], surprises[b]) })
	for _, f := range all {
		f.member.Mute = surprises[f] > surprises[best]+muteSurprise
	}
	if slices.ContainsFunc(chosen, func(f *finalist) bool { return !f.member.Mute }) {
		return chosen
	}
	chosen, total := chosen[:min(len(chosen), most-1)], 0.0
	for _, f := range chosen {
		total += f.member.Weight
	}
	for _, f := range chosen {
		f.member.Weight *= (1 - leastWeight) / total
	}
	best.member.Weight = leastWeight
	return append(chosen, best)
}
