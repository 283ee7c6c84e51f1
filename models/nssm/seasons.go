package nssm

import (
	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/series"
)

// placed returns the model of a table's sequence. If that starts later than the training data did, its seasons start as
// those data left them. A known past may show that it is another series, with another shape; without one, its name decides.
func (m *Model) placed(key string, clock dataset.Clock, past *series.Series) (*Model, error) {
	own, err := m.named(key)
	if err != nil || !own.ensemble.Seasonal() || own.trained.Scaling.Local() {
		return own, err
	}
	before, found := own.memory.Before(key, clock)
	if !found || past == nil && !before.Own {
		return own, nil
	}
	scaling, carried := &own.trained.Scaling, *own
	earlier := scaling.Standard(before.Ends(seasonalMemory(own.trained.Seasons)))
	if carried.ensemble = own.ensemble.After(earlier.X, earlier.U, before.Gap); past != nil {
		// The first cycle or two tell the shapes apart.
		opening := scaling.Standard(past.Part(series.Span{To: min(past.X.Rows, 2*seasonalMemory(own.trained.Seasons)/rememberedSeasons)}))
		if own.ensemble.StructuralSurprise(opening.X, opening.U) < carried.ensemble.StructuralSurprise(opening.X, opening.U) {
			return own, nil
		}
	}
	return &carried, nil
}
