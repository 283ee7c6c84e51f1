package nssm

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// strayInputs gathers the names of the future inputs that leave their training range. It is safe for concurrent use.
type strayInputs struct {
	mutex sync.Mutex
	reach map[string]float64 // how far each goes beyond, as a share of that range
}

// add looks through a model's future inputs, in the user's units.
func (s *strayInputs) add(m *Model, inputs *mat.Dense) {
	const usual = 0.1 // a new extreme by less is no news
	scaling, box := &m.trained.Scaling, m.trained.InputRange
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for k, name := range m.channels.InputNames {
		for _, v := range mat.Col(nil, k, inputs) {
			standard := (v - scaling.InputCentre[k]) / scaling.InputScale[k]
			if reach := (math.Abs(standard-box.Centre[k])/box.Radius[k] - 1) / 2; reach > max(usual, s.reach[name]) {
				s.reach[name] = reach
			}
		}
	}
}

// note is nil without any.
func (s *strayInputs) note() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(s.reach)) {
		list = append(list, fmt.Sprintf("%q by %.0f%%", name, 100*s.reach[name]))
	}
	if list == nil {
		return nil
	}
	return []string{"Some inputs go beyond the range that they had in training: " + strings.Join(list, ", ") +
		" of that range. The forecast there is a guess, and its intervals may be too narrow."}
}
