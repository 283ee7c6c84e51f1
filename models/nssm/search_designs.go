package nssm

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/layers"
)

// Floors under the noise, in standard units.
const (
	noiseFloor   = 1e-3
	processFloor = 1e-3
)

// A form says which terms the networks have.
type form int

const (
	bothTerms form = iota
	hiddenOnly
	linearOnly
)

// recipes are tried in this order, as far as the budget goes. They differ in kind, because no one of them
// suits all data and because fits that err differently average well.
var recipes = []struct {
	form form
	// size multiplies the usual number of states.
	size             float64
	predictive, wide bool
}{
	{bothTerms, 1, true, false},
	{hiddenOnly, 1, false, false},
	{linearOnly, 2, false, true},
	{hiddenOnly, 0.8, true, false},
	{bothTerms, 1, false, true},
	{hiddenOnly, 1.3, true, false},
	{linearOnly, 1, true, false},
	{hiddenOnly, 1, false, true},
	{bothTerms, 1.5, true, false},
	{hiddenOnly, 1.3, false, false},
	{bothTerms, 0.6, true, false},
	{hiddenOnly, 1, true, true},
}

// delayRecipes start as autoregressions. They take these places in the order, if the channels are few enough.
var delayRecipes = []struct {
	place, states int
	form          form
}{{5, 16, linearOnly}, {13, 8, bothTerms}, {14, 8, linearOnly}}

// designs returns n designs, or in more training one for each fit of the model.
func (t *task) designs(n int) []design {
	var all []design
	if t.From != nil {
		for _, m := range t.From.members {
			a := m.weights.architecture
			if t.Noise != nil {
				a.KnownNoise = t.knownNoise
			}
			all = append(all, design{Architecture: a, from: m})
		}
		return all
	}
	random := rand.New(rand.NewPCG(t.Seed, 0))
	steps, length := t.observedSteps(), typicalLength(t.level)
	usual, memory := t.sketch.usualStates(), t.sketch.memory(min(length/4, 200))
	for i := range n {
		recipe := recipes[i%len(recipes)]
		if i >= len(recipes) && recipe.form == linearOnly {
			recipe.form = bothTerms // a linear fit draws nothing at random, so it would only repeat itself
		}
		states := cmp.Or(t.States, min(int(math.Round(recipe.size*float64(usual))), max(steps/10, 2)))
		a := t.architecture(states, cmp.Or(t.Hidden, min(4*states, 30, steps/2)), recipe.form)
		start := embedding{Taps: max((states-1)/t.sketch.x.cols+1, 2), Predictive: recipe.predictive}
		if recipe.predictive {
			start.Taps += start.Taps / 2
		}
		start.Spacing = 1 + memory/(16*start.Taps)
		if recipe.wide {
			start.Taps += start.Taps / 2
			start.Spacing = 1 + memory/(3*start.Taps)
		}
		all = append(all, design{Architecture: a, Start: start, Seed: random.Uint64()})
	}
	for _, extra := range delayRecipes {
		d, ok := t.delayDesign(min(extra.states, steps/10, length/2), extra.form)
		// Short data can cut two recipes to the same size.
		repeats := func(other design) bool {
			return other.Start == d.Start && other.Architecture.DynamicsHidden == d.Architecture.DynamicsHidden
		}
		if ok && extra.place < n && !slices.ContainsFunc(all, repeats) {
			d.Seed = random.Uint64()
			all = slices.Insert(all, extra.place, d)[:n]
		}
	}
	return all
}

// delayDesign starts from an autoregression with at most so many states, if they can hold two steps.
func (t *task) delayDesign(most int, f form) (d design, ok bool) {
	outputs, both := t.sketch.x.cols, t.sketch.x.cols+t.sketch.u.cols
	taps := (most - outputs) / both
	if taps < 1 || t.States > 0 || t.Plain {
		return d, false
	}
	states := outputs + taps*both
	d.Architecture = t.architecture(states, cmp.Or(t.Hidden, 2*states), f)
	d.Start = embedding{Taps: taps, Spacing: 1, Predictive: true, Delays: true}
	return d, true
}

// architecture comes as near to a form as the settings allow.
func (t *task) architecture(states, hidden int, f form) architecture {
	switch {
	case t.Plain || t.Linear == Off:
		f = hiddenOnly
	case f == hiddenOnly && t.Linear == On, f == linearOnly && t.Hidden > 0:
		f = bothTerms
	case f == linearOnly:
		hidden = 0
	}
	a := architecture{
		Outputs: t.course.x.cols, Inputs: t.course.u.cols, States: states,
		ObservationHidden: hidden, DynamicsHidden: hidden, ObservationLinear: f != hiddenOnly, DynamicsLinear: f != hiddenOnly,
		KnownNoise: t.knownNoise, NoiseFloor: noiseFloor, ProcessFloor: processFloor,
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

// usualStates is three more than the directions that hold 98% of the outputs' variance, within a limit.
// Training switches off the states that it does not need.
func (s *sketch) usualStates() int {
	const unseen, most = 3, 12
	n, left := 0, 0.98*kernel.Sum(s.spectrum)
	for ; n < len(s.spectrum) && left > 0; n++ {
		left -= s.spectrum[n]
	}
	return min(n+unseen+n/3, most)
}
