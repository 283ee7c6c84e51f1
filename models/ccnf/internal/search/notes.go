package search

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
)

// Notes tells what the user should know of the fits.
func (s *Search) Notes() (notes []string) {
	notes = slices.Clone(s.idle)
	for _, t := range s.targets {
		notes = append(notes, t.notes()...)
	}
	for k, degree := range s.Features.Degrees {
		if degree > 0 {
			continue
		}
		e := s.Types.All[k]
		note := fmt.Sprintf("The edges %v join no nodes in the training data, so their weight was not learned.", e)
		if e.Rule.Kind == edges.Links || e.Rule.Kind == edges.Own {
			note += " An edge whose Weight is left at 0 joins nothing."
		}
		notes = append(notes, note)
	}
	return notes
}

func (t *targetSearch) notes() (notes []string) {
	switch {
	case !t.options.Quick && !t.split.Validates():
		notes = append(notes, fmt.Sprintf("%s has fewer than %d labels, too few to validate: its settings are the usual ones, and its intervals may be too narrow.",
			t.name, fewestValidated))
	case t.options.Quick && !t.options.CCRF && t.labels < labelsForQuick*t.Features.Width(t.options.On):
		notes = append(notes, fmt.Sprintf("%s has fewer than %d labels for each feature, and a quick fit is not validated: its intervals may be far too narrow.",
			t.name, labelsForQuick))
	case t.gaps.Map.Errors != nil && t.gaps.Map.Reach == 0:
		notes = append(notes, fmt.Sprintf("%s: the edges join only rows on one spot, so nothing was learned of how spots nearby are alike. "+
			"Give knn more neighbours than a spot has rows, or rbf a wider sigma.", t.name))
	}
	if k := slices.IndexFunc(t.spacings, func(spacing int) bool { return spacing > 1 }); k >= 0 {
		notes = append(notes, fmt.Sprintf("%s: along %v the labels are usually %d edges apart, so they say little of how alike closer nodes are. "+
			"Intervals between them may be too narrow or too wide; some labels one such edge apart would help.", t.name, t.Types.All[k], t.spacings[k]))
	}
	return notes
}
