package saved

import "github.com/seawhip/seawhip/models/internal/regimes"

// Regime is a [regimes.Regime].
type Regime struct {
	Name   string    `json:"name"`
	Share  float64   `json:"share"`
	Length float64   `json:"length"`
	Mean   []float64 `json:"mean"`
	Spread []float64 `json:"spread"`
	Moves  []float64 `json:"moves"`
}

// RegimeOf returns the saved form.
func RegimeOf(r regimes.Regime) Regime { return Regime(r) }

// Value returns the working form.
func (r Regime) Value() regimes.Regime { return regimes.Regime(r) }
