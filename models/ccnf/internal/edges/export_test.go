package edges

import (
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// The tests are in a package of their own, since their helpers import this one.

const MaxEdges = maxEdges

var Distinct = distinct

func (e Type) Join(s *sequence.Sequence, room int) ([]layers.Edge, error) { return e.join(s, room) }
