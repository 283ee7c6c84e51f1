package sparsity

import (
	"errors"
	"slices"
)

// ErrTooDense reports dependences that are too many to list.
var ErrTooDense = errors.New("too many of the values depend on one another")

// The limits on the members that are stored, and on those that are visited.
const maxStored, maxVisited = 1 << 26, 1 << 29

// A set is a number that stands for some of the variables; 0 is none of them. It is a float64 so
// that a primitive which only moves elements about can move sets with its own kernel.
type set = float64

// A store holds the members of every set.
type store struct {
	members         [][]int32
	marks           []int // for each variable, the last union that held it
	unions          int
	merged          []int32
	stored, visited int
}

// newStore returns a store in which set i+1 is variable i alone.
func newStore(variables int) *store {
	s := &store{members: make([][]int32, 1+variables), marks: make([]int, variables)}
	all := make([]int32, variables)
	for i := range all {
		all[i], s.members[1+i] = int32(i), all[i:i+1]
	}
	return s
}

func (s *store) full() bool { return s.stored > maxStored || s.visited > maxVisited }

// union returns one of its arguments if that holds the rest. It means nothing once the store is full.
func (s *store) union(sets ...set) set {
	var largest, previous set
	s.unions, s.merged = s.unions+1, s.merged[:0]
	for _, id := range sets {
		if id == previous || s.full() {
			continue
		}
		members := s.members[int(id)]
		if previous = id; len(members) > len(s.members[int(largest)]) {
			largest = id
		}
		s.visited += len(members)
		for _, v := range members {
			if s.marks[v] != s.unions {
				s.marks[v], s.merged = s.unions, append(s.merged, v)
			}
		}
	}
	if len(s.merged) == len(s.members[int(largest)]) {
		return largest
	}
	s.members, s.stored = append(s.members, slices.Clone(s.merged)), s.stored+len(s.merged)
	return set(len(s.members) - 1)
}

// include adds each set of more to the one at its position.
func (s *store) include(sets, more []set) {
	var last [3]set // runs of equal operands are common
	for i, b := range more {
		switch a := sets[i]; {
		case b == 0 || a == b:
		case a == 0:
			sets[i] = b
		case a == last[0] && b == last[1]:
			sets[i] = last[2]
		default:
			sets[i] = s.union(a, b)
			last = [3]set{a, b, sets[i]}
		}
	}
}

// collect returns, for each of some results, the union of the sets that links gives it.
func (s *store) collect(results int, from []set, links func(visit func(result, operand int))) []set {
	type link struct{ set, previous int32 }
	latest, list := make([]int32, results), make([]link, 1)
	links(func(result, operand int) {
		if id := int32(from[operand]); id != 0 && list[latest[result]].set != id && !s.full() {
			s.visited += 8 // which also bounds the list
			latest[result], list = int32(len(list)), append(list, link{id, latest[result]})
		}
	})
	sets := make([]set, results)
	var parts []set
	for i, at := range latest {
		for parts = parts[:0]; at != 0; at = list[at].previous {
			parts = append(parts, set(list[at].set))
		}
		if len(parts) == 1 {
			sets[i] = parts[0]
		} else {
			sets[i] = s.union(parts...)
		}
	}
	return sets
}
