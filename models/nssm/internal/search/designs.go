package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/nssm/internal/start"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// A Design is all that sets one fit of the search apart.
type Design struct {
	Architecture variational.Architecture
	Start        start.Embedding
	Seed         uint64

	from *trained.Member // the fit that more training starts from
}

// A form says which terms the networks have.
type form int

const (
	bothTerms form = iota
	hiddenOnly
	linearOnly
)

// designs returns n designs, or in more training one for each network of the model.
func (t *task) designs(n int) []Design {
	var all []Design
	if t.From != nil {
		for _, m := range t.From.Members {
			if m.Kind != trained.Network {
				continue
			}
			a := m.Posterior.Architecture
			if t.Noise != nil {
				a.KnownNoise = t.knownNoise
			}
			all = append(all, Design{Architecture: a, from: m})
		}
		return all
	}
	random := rand.New(rand.NewPCG(t.Seed, 0))
	steps, length := t.level.ObservedSteps(), t.level.TypicalLength()
	usual, memory := usualStates(t.sketch.Spectrum), t.sketch.Memory(min(length/4, mostMemory))
	for i := range n {
		recipe := recipes[i%len(recipes)]
		if t.Regimes > 0 {
			recipe.size, recipe.wide = max(switchingSizes[i%len(switchingSizes)], leastSwitchingStates/float64(usual)), false
		}
		if i >= len(recipes) && recipe.form == linearOnly {
			recipe.form = bothTerms // a linear fit draws nothing at random, so it would only repeat itself
		}
		states := cmp.Or(t.States, min(int(math.Round(recipe.size*float64(usual))), max(steps/stepsPerState, 2)))
		a := t.architecture(states, cmp.Or(t.Hidden, min(unitsPerState*states, mostUsualUnits, steps/2)), recipe.form)
		window := start.Embedding{Taps: max((states-1)/t.sketch.X.Cols+1, 2), Predictive: recipe.predictive}
		if recipe.predictive {
			window.Taps += window.Taps / 2
		}
		window.Spacing = 1 + memory/(narrowWindow*window.Taps)
		if recipe.wide {
			window.Taps += window.Taps / 2
			window.Spacing = 1 + memory/(wideWindow*window.Taps)
		}
		all = append(all, Design{Architecture: a, Start: window, Seed: random.Uint64()})
	}
	plain := slices.Clone(all)
	for _, extra := range cubicRecipes {
		if d, ok := t.cubicDesign(plain[extra.like]); ok && extra.place < n {
			all = slices.Insert(all, extra.place, d)[:n]
		}
	}
	for _, extra := range delayRecipes {
		d, ok := t.delayDesign(min(extra.states, steps/stepsPerState, length/2), extra.form)
		// Short data can cut two recipes to the same size.
		repeats := func(other Design) bool {
			return other.Start == d.Start && other.Architecture.DynamicsHidden == d.Architecture.DynamicsHidden
		}
		if ok && extra.place < n && !slices.ContainsFunc(all, repeats) {
			d.Seed = random.Uint64()
			all = slices.Insert(all, extra.place, d)[:n]
		}
	}
	return all
}

// cubicDesign gives another design cubic dynamics, and a linear observation, which cannot magnify a state that strays.
func (t *task) cubicDesign(d Design) (_ Design, ok bool) {
	a := &d.Architecture
	a.Rule, a.ObservationHidden, a.ObservationLinear, a.DynamicsLinear = layers.Cubic, 0, true, true
	return d, a.Outputs <= mostCubicOutputs && t.model.Base == nil && !t.model.Scaling.Local() && !t.Plain && !t.Taylor && !t.NoLinear && t.Regimes == 0
}

// delayDesign starts from an autoregression with at most so many states, if they can hold two steps.
func (t *task) delayDesign(most int, f form) (d Design, ok bool) {
	outputs, both := t.sketch.X.Cols, t.sketch.X.Cols+t.sketch.U.Cols
	taps := (most - outputs) / both
	if taps < 1 || t.States > 0 || t.Plain {
		return d, false
	}
	states := outputs + taps*both
	d.Architecture = t.architecture(states, cmp.Or(t.Hidden, 2*states), f)
	d.Start = start.Embedding{Taps: taps, Spacing: 1, Predictive: true, Delays: true}
	return d, true
}

// architecture comes as near to a form as the settings allow.
func (t *task) architecture(states, hidden int, f form) variational.Architecture {
	switch {
	case t.Plain || t.NoLinear:
		f = hiddenOnly
	case t.Regimes > 0, f == hiddenOnly && t.Linear, f == linearOnly && t.Hidden > 0:
		f = bothTerms
	case f == linearOnly:
		hidden = 0
	}
	a := variational.Architecture{
		Outputs: t.standard.X.Cols, Inputs: t.standard.U.Cols, States: states,
		ObservationHidden: hidden, DynamicsHidden: hidden, ObservationLinear: f != hiddenOnly, DynamicsLinear: f != hiddenOnly,
		KnownNoise: t.knownNoise, NoiseFloor: noiseFloor, ProcessFloor: processFloor, Regimes: t.Regimes,
	}
	// Training exploits the three points of Gauss-Hermite: a state too uncertain for them can steer
	// a unit's mean at no cost, and then the model that is sampled is not the one that was fitted.
	if t.Taylor {
		a.Rule = layers.Taylor
	} else if !t.Plain {
		a.Rule = layers.Probit
	}
	return a
}

func usualStates(spectrum []float64) int {
	n, left := 0, explainedVariance*kernel.Sum(spectrum)
	for ; n < len(spectrum) && left > 0; n++ {
		left -= spectrum[n]
	}
	return min(n+unseenStates+n/3, mostUsualStates)
}
