package seriestable

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seawhip/seawhip/models/internal/tabular"
)

// Place names a step of a training sequence. The schema may be nil.
func (s *Schema) Place(sequence, step int) string {
	if s == nil || s.Ends == nil {
		return fmt.Sprintf("step %d of sequence %d", step+1, sequence+1)
	}
	return s.Ends[sequence].Place(step)
}

// WildPlaces gathers where the wild values are. It is safe for concurrent use.
type WildPlaces struct {
	mutex sync.Mutex
	list  []string
}

// Add records one.
func (p *WildPlaces) Add(output, place string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.list = append(p.list, output+" at "+place)
}

// Note lists the first few, or is nil without any.
func (p *WildPlaces) Note() []string {
	const listed = 5
	if len(p.list) == 0 {
		return nil
	}
	slices.SortFunc(p.list, tabular.CompareKeys)
	note := "Wild values, taken as missing: " + strings.Join(p.list[:min(len(p.list), listed)], "; ")
	if len(p.list) > listed {
		note += fmt.Sprintf("; and %d more", len(p.list)-listed)
	}
	return []string{note + "."}
}
