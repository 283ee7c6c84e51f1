package format

import (
	"fmt"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// A checkpoint is a model file, of the best model so far, that also holds the search.

func trialPrefix(i int) string { return fmt.Sprintf("search/%d/", i) }

// DataSum is the fingerprint of a search's data.
func DataSum(data series.Series, schema *seriestable.Schema) (string, error) {
	var f fit.Fingerprint
	f.Floats(data.X.Data)
	f.Floats(data.U.Data)
	f.Ints(data.Lengths)
	err := f.JSON(saved.ColumnsOf(schema))
	return f.Sum(), err
}

// Identity implements [fit.Manifest].
func (content Manifest) Identity() fit.Identity {
	s := content.Search
	if s == nil {
		return fit.Identity{}
	}
	return fit.Identity{Version: s.Version, Data: s.Identity.Data, Settings: s.Identity.Settings}
}

// AddSearch makes a model's file a checkpoint.
func (content *Manifest) AddSearch(arrays *archive.Arrays, identity fit.Identity, state search.State) {
	s := &searchState{Version: identity.Version, Round: state.Round, Running: state.Running}
	s.Identity.Data, s.Identity.Settings = identity.Data, identity.Settings
	for i, t := range state.Trials {
		prefix, packed := trialPrefix(i), trial{Iterations: t.Iterations, Cost: t.Cost, Error: t.Error, Judged: t.Judged}
		arrays.PutFloats(prefix+"curve", t.Curve)
		if best := t.Best; best != nil {
			packed.Best = &snapshot{best.Iterations, best.Summary.Terms.Total(), best.Error, best.Posterior.NoiseFloor, packTuning(&best.Member)}
			best.Posterior.Store(arrays, prefix+"best/")
		}
		if t.Posterior != nil {
			t.Posterior.Store(arrays, prefix)
			saved.StoreParams(arrays, prefix, t.States.Params())
		}
		s.Trials = append(s.Trials, packed)
	}
	content.Search = s
}

// Iterations counts those of a checkpoint's networks.
func (content Manifest) Iterations() (total int) {
	for _, t := range content.Search.Trials {
		total += t.Iterations
	}
	return total
}

// Restore gives a search the state in its checkpoint.
func (content Manifest) Restore(file *archive.File, s *search.Search) error {
	packed, designs := content.Search, s.Designs()
	if len(packed.Trials) != len(designs) {
		return file.Damaged("its search has %d fits, and the settings make %d", len(packed.Trials), len(designs))
	}
	state := search.State{Round: packed.Round, Running: packed.Running}
	for i, t := range packed.Trials {
		unpacked, err := t.unpack(file, trialPrefix(i), designs[i], s.Lengths())
		if err != nil {
			return err
		}
		state.Trials = append(state.Trials, unpacked)
	}
	if err := s.Restore(state); err != nil {
		return file.Damaged("%w", err)
	}
	return nil
}

func (t trial) unpack(file *archive.File, prefix string, d search.Design, lengths []int) (out search.Trial, err error) {
	out = search.Trial{Design: d, Iterations: t.Iterations, Cost: t.Cost, Error: t.Error, Judged: t.Judged}
	if out.Curve, err = file.Floats(prefix+"curve", -1); err != nil {
		return out, err
	}
	if best := t.Best; best != nil {
		a := d.Architecture
		a.NoiseFloor = best.Floor
		posterior, err := variational.Load(file, prefix+"best/", a)
		if err != nil {
			return out, err
		}
		out.Best = &search.Snapshot{Member: *best.Tuning.unpack(posterior), Iterations: best.Iterations, Error: best.Error}
	}
	if !file.Has(prefix + "states/mean") {
		return out, nil
	}
	if out.Posterior, err = variational.Load(file, prefix, d.Architecture); err != nil {
		return out, err
	}
	steps := 0
	for _, length := range lengths {
		steps += length
	}
	if out.States, err = variational.NewStates(graph.NewArray(nil, steps, d.Architecture.States), lengths); err != nil {
		return out, err
	}
	return out, saved.LoadParams(file, prefix, out.States.Params())
}
