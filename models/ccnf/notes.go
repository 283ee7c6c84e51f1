package ccnf

import "fmt"

// labelsForQuick is the number of labels for each feature below which a quick fit's
// training errors are so small that its 90% intervals hold under about 80% of new labels.
const labelsForQuick = 50

// notes tells what the user should know of a target's fit.
func (s *search) notes() (notes []string) {
	switch labels := countKnown(s.split.y); {
	case !s.config.Quick && s.split.foldOf == nil:
		notes = append(notes, fmt.Sprintf("%s has fewer than %d labels, too few to validate: its settings are the usual ones, and its intervals may be too narrow.",
			s.name, fewestValidated))
	case s.config.Quick && !s.config.CCRF && labels < labelsForQuick*s.sample.width:
		notes = append(notes, fmt.Sprintf("%s has fewer than %d labels for each feature, and a quick fit is not validated: its intervals may be far too narrow.",
			s.name, labelsForQuick))
	}
	for k, degree := range s.shell.degrees {
		if degree > 0 || s != s.searches[0] {
			continue
		}
		e := s.types.all[k]
		note := fmt.Sprintf("The edges %v join no nodes in the training data, so their weight was not learned.", e)
		if e.rule.Kind == linksKind || e.rule.Kind == ownKind {
			note += " An edge whose Weight is left at 0 joins nothing."
		}
		notes = append(notes, note)
	}
	return notes
}
