package format

import (
	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/hmm/internal/search"
	"github.com/seawhip/seawhip/models/internal/fit"
)

type searchState struct {
	fit.Identity
	search.Record
}

// Identity implements [fit.Manifest].
func (content Manifest) Identity() fit.Identity {
	if content.Search == nil {
		return fit.Identity{}
	}
	return content.Search.Identity
}

// AddSearch makes a checkpoint of the file of a state's best model.
func (content *Manifest) AddSearch(identity fit.Identity, state search.State) {
	content.Search = &searchState{identity, state.Record}
}

// Restore gives a search the state in its checkpoint, and returns the iterations of its fit so far.
func (content Manifest) Restore(file *archive.File, s *search.Search) (iterations int, err error) {
	m, err := content.Unpack(file)
	if err != nil {
		return 0, err
	}
	if err := s.Restore(search.State{Record: content.Search.Record, Best: m.Fit}); err != nil {
		return 0, file.Damaged("%w", err)
	}
	return len(content.Search.Curve), nil
}
