package ccnf

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Link joins two nodes by name. It has no direction, and a pair that is listed
// again with the same weight counts once.
type Link struct {
	From, To string
	Weight   float64 // at least 0; 1 for an unweighted graph
	Sequence string  // the Name of the one sequence that has the link; "": every sequence
}

// linkList is a list of links, indexed so that a sequence finds its own in
// time proportional to their number.
type linkList struct {
	links      []Link
	first      map[linkKey]int     // where each pair first stands
	leaving    map[[2]string][]int // by sequence and the lesser node's name: the links that count
	bySequence bool
}

type linkKey struct{ sequence, low, high string }

func (l Link) key() linkKey { return linkKey{l.Sequence, min(l.From, l.To), max(l.From, l.To)} }

func newLinkList(links []Link) *linkList {
	l := &linkList{links: links, first: make(map[linkKey]int, len(links)), leaving: map[[2]string][]int{}}
	for i, link := range slices.Backward(links) {
		l.first[link.key()] = i
		l.bySequence = l.bySequence || link.Sequence != ""
	}
	for i, link := range links {
		if l.original(link) == i {
			from := [2]string{link.Sequence, link.key().low}
			l.leaving[from] = append(l.leaving[from], i)
		}
	}
	return l
}

// original returns the index of the link that counts for this one's pair:
// the first that holds for every sequence, or else the first for its own.
func (l *linkList) original(link Link) int {
	key := link.key()
	if i, found := l.first[linkKey{"", key.low, key.high}]; found {
		return i
	}
	return l.first[key]
}

func linkNumber(i int) string { return fmt.Sprintf("link %d", i) }

func (e Edges) linkPlace(i int) string { return fmt.Sprintf("edges %q, %s", e, linkNumber(i)) }

// check refuses bad weights; place says where link i was written.
func (l *linkList) check(place func(i int) string) error {
	for i, link := range l.links {
		if !(link.Weight >= 0 && link.Weight <= maxEdgeWeight) {
			return fmt.Errorf("%s: the edge between %q and %q has weight %v; a weight must be finite, not negative, and at most %g",
				place(i), link.From, link.To, link.Weight, maxEdgeWeight)
		}
		if j := l.original(link); l.links[j].Weight != link.Weight {
			return fmt.Errorf("%s: nodes %q and %q are listed with two weights: %v here, and %v at %s",
				place(i), link.From, link.To, link.Weight, l.links[j].Weight, place(j))
		}
	}
	return nil
}

// strays returns the links to a node that none of the sequences has, each with that node.
func (l *linkList) strays(sequences []Sequence) iter.Seq2[int, string] {
	present := map[string]bool{}
	for _, s := range sequences {
		for i := range s.len() {
			present[s.node(i)] = true
		}
	}
	return func(yield func(int, string) bool) {
		for i, link := range l.links {
			node := link.From
			if present[node] {
				node = link.To
			}
			if !present[node] && !yield(i, node) {
				return
			}
		}
	}
}

// checkNodes refuses, for training, a link to a node that no sequence has.
func (l *linkList) checkNodes(sequences []Sequence, place func(i int) string) error {
	for i, node := range l.strays(sequences) {
		return fmt.Errorf("%s: an edge goes to node %q, which no sequence has%s", place(i), node, otherSpelling(node, sequences))
	}
	return nil
}

// otherSpelling points to a node whose name differs from this one only in case, or as 1001, 01001
// and 1001.0 do. Names must match exactly, but a spreadsheet often rewrites one of two files.
func otherSpelling(name string, sequences []Sequence) string {
	number, notNumber := strconv.ParseFloat(name, 64)
	for _, s := range sequences {
		for _, node := range s.Nodes {
			same := strings.EqualFold(node, name)
			if !same && notNumber == nil {
				other, err := strconv.ParseFloat(node, 64)
				same = err == nil && other == number
			}
			if same {
				return fmt.Sprintf("; there is %q, but names must be spelt alike", node)
			}
		}
	}
	return ""
}

// noteIdle tells of the links for one sequence that training cannot use. They
// are no error: the model keeps them, and a later table may have that sequence.
func (l *linkList) noteIdle(sequences []Sequence, place func(i int) string) []string {
	if !l.bySequence {
		return nil
	}
	present := map[[2]string]bool{}
	for _, s := range sequences {
		for i := range s.len() {
			present[[2]string{s.Name, s.node(i)}] = true
		}
	}
	idle := slices.DeleteFunc(indices(len(l.links)), func(i int) bool {
		link := l.links[i]
		return link.Sequence == "" || present[[2]string{link.Sequence, link.From}] && present[[2]string{link.Sequence, link.To}]
	})
	if len(idle) == 0 {
		return nil
	}
	first := l.links[idle[0]]
	return []string{fmt.Sprintf("%s: the training data have no sequence %q with the nodes %q and %q. Edges skipped for this reason: %d of %d.",
		place(idle[0]), first.Sequence, first.From, first.To, len(idle), len(l.links))}
}

func (l *linkList) edges(s *Sequence) iter.Seq[Edge] {
	rows := make(map[string]int, s.len())
	for i := range s.len() {
		rows[s.node(i)] = i
	}
	owners := slices.Compact([]string{"", s.Name})
	return func(yield func(Edge) bool) {
		for from := range s.len() {
			for _, owner := range owners {
				for _, i := range l.leaving[[2]string{owner, s.node(from)}] {
					to, found := rows[l.links[i].key().high]
					if found && !yield(Edge{From: from, To: to, Weight: l.links[i].Weight}) {
						return
					}
				}
			}
		}
	}
}
