package variational

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/saved"
)

// Store adds the posterior to the arrays of a file.
func (p *Posterior) Store(arrays *archive.Arrays, prefix string) {
	saved.StoreParams(arrays, prefix, p.Params())
	if p.Switching != nil {
		arrays.PutFloats(prefix+priceName, []float64{p.Switching.Chain.Price})
	}
}

const priceName = "regimes/price"

// Load reads what Store wrote.
func Load(file *archive.File, prefix string, a Architecture) (*Posterior, error) {
	if err := a.validate(); err != nil {
		return nil, file.Damaged("%w", err)
	}
	// The sizes are only claims until the file is seen to hold that much.
	held := 0.0
	for _, name := range []string{"hidden_weights", "weights", "linear"} {
		for _, network := range []string{"observation/", "dynamics/"} {
			values, _ := file.Floats(prefix + network + name + "/mean") // absent where the architecture has none
			held += float64(len(values))
		}
	}
	if held != a.weightCount() {
		return nil, file.Damaged("it claims %.0f weights under %q, but holds %.0f", a.weightCount(), prefix, held)
	}
	p := NewPosterior(a, 0)
	if err := saved.LoadParams(file, prefix, p.Params()); err != nil {
		return nil, err
	}
	if !kernel.AllFinite(p.NoiseSD()) || !kernel.AllFinite(p.ProcessSD()) {
		return nil, file.Damaged("a noise level under %q is not finite", prefix)
	}
	if p.Switching == nil {
		return p, nil
	}
	price, err := file.Floats(prefix+priceName, 1)
	if err != nil {
		return nil, err
	}
	if p.Switching.Chain.Price = price[0]; !p.Switching.Chain.Markov().Valid() {
		return nil, file.Damaged("the chain of regimes under %q has a probability or a price that cannot be", prefix)
	}
	return p, nil
}

func (a Architecture) validate() error {
	isNoLevel := func(sd float64) bool { return !(sd >= 0) || math.IsInf(sd, 0) }
	switch {
	case a.Outputs < 1 || a.States < 1 || a.Inputs < 0 || a.ObservationHidden < 0 || a.DynamicsHidden < 0:
		return fmt.Errorf("a fit cannot have %d outputs, %d inputs, %d states, and %d and %d hidden units",
			a.Outputs, a.Inputs, a.States, a.ObservationHidden, a.DynamicsHidden)
	case a.ObservationHidden == 0 && !a.ObservationLinear, a.DynamicsHidden == 0 && !a.DynamicsLinear:
		return errors.New("a network has neither hidden units nor a linear term")
	case a.Regimes < 0 || a.Regimes > regimes.Max || a.Regimes > 0 && a.DynamicsHidden == 0:
		return fmt.Errorf("a fit cannot have %d regimes and %d hidden units", a.Regimes, a.DynamicsHidden)
	case a.KnownNoise != nil && len(a.KnownNoise) != a.Outputs:
		return fmt.Errorf("a fit has %d outputs, but %d known noise levels", a.Outputs, len(a.KnownNoise))
	case slices.ContainsFunc(a.KnownNoise, isNoLevel), isNoLevel(a.NoiseFloor), isNoLevel(a.ProcessFloor):
		return errors.New("a noise level is negative or not finite")
	}
	return nil
}

// weightCount counts the elements of the weight matrices, as a float so that no claim overflows.
func (a Architecture) weightCount() float64 {
	in := float64(a.States) + float64(a.Inputs)
	network := func(hidden, out, regimes int, linear bool) float64 {
		count := float64(hidden) * (in + float64(out))
		if linear {
			count += float64(regimes) * float64(out) * in
		}
		return count
	}
	return network(a.ObservationHidden, a.Outputs, 1, a.ObservationLinear) + network(a.DynamicsHidden, a.States, max(a.Regimes, 1), a.DynamicsLinear)
}
