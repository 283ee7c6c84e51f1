package format

import (
	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/hmm/internal/search"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
)

type searchState struct {
	Version  int       `json:"version"`
	Data     string    `json:"data"`
	Settings string    `json:"settings"`
	Trials   []trial   `json:"trials"`
	Chosen   bool      `json:"chosen"`
	Settled  bool      `json:"settled"`
	Curve    []float64 `json:"curve"`
}

type trial struct {
	Regimes    int       `json:"regimes"`
	Lags       int       `json:"lags"`
	Correlated bool      `json:"correlated,omitempty"`
	Surprises  []float64 `json:"surprises"`
}

// Identity implements [fit.Manifest].
func (content Manifest) Identity() fit.Identity {
	if s := content.Search; s != nil {
		return fit.Identity{Version: s.Version, Data: s.Data, Settings: s.Settings}
	}
	return fit.Identity{}
}

// AddSearch makes a checkpoint of the file of a state's best model.
func (content *Manifest) AddSearch(identity fit.Identity, state search.State) {
	content.Search = &searchState{
		Version: identity.Version, Data: identity.Data, Settings: identity.Settings, Chosen: state.Chosen, Settled: state.Settled, Curve: state.Curve,
		Trials: saved.Each(state.Trials, func(t search.Trial) trial { return trial{t.Regimes, t.Lags, t.Correlated, t.Surprises} }),
	}
}

// Restore gives a search the state in its checkpoint, and returns the iterations of its fit so far.
func (content Manifest) Restore(file *archive.File, s *search.Search) (iterations int, err error) {
	m, err := content.Unpack(file)
	if err != nil {
		return 0, err
	}
	packed := content.Search
	trials := saved.Each(packed.Trials, func(t trial) search.Trial {
		return search.Trial{Choice: search.Choice{Regimes: t.Regimes, Lags: t.Lags, Correlated: t.Correlated}, Surprises: t.Surprises}
	})
	if err := s.Restore(search.State{Trials: trials, Best: m.Fit, Chosen: packed.Chosen, Settled: packed.Settled, Curve: packed.Curve}); err != nil {
		return 0, file.Damaged("%w", err)
	}
	return len(packed.Curve), nil
}
