package edges

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// Link has the fields of ccnf.Link, which converts to it.
type Link struct {
	From, To string
	Weight   float64
	Sequence string
}

// LinkList is a list of links, indexed so that a sequence finds its own in
// time proportional to their number.
type LinkList struct {
	Links      []Link
	first      map[linkKey]int     // where each pair first stands
	leaving    map[[2]string][]int // by sequence and the lesser node's name: the links that count
	bySequence bool
}

type linkKey struct{ sequence, low, high string }

func (l Link) key() linkKey { return linkKey{l.Sequence, min(l.From, l.To), max(l.From, l.To)} }

// NewLinkList indexes some links, and keeps the slice.
func NewLinkList(links []Link) *LinkList {
	l := &LinkList{Links: links, first: make(map[linkKey]int, len(links)), leaving: map[[2]string][]int{}}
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
func (l *LinkList) original(link Link) int {
	key := link.key()
	if i, found := l.first[linkKey{"", key.low, key.high}]; found {
		return i
	}
	return l.first[key]
}

// LinkNumber is the place of a link that came from no file.
func LinkNumber(i int) string { return fmt.Sprintf("link %d", i) }

// LinkPlace is [LinkNumber] with the type's name.
func (e Type) LinkPlace(i int) string { return fmt.Sprintf("edges %q, %s", e, LinkNumber(i)) }

// Check refuses bad weights; place says where link i was written.
func (l *LinkList) Check(place func(i int) string) error {
	for i, link := range l.Links {
		if !(link.Weight >= 0 && link.Weight <= MaxWeight) {
			return fmt.Errorf("%s: the edge between %q and %q has weight %v; a weight must be finite, not negative, and at most %g",
				place(i), link.From, link.To, link.Weight, MaxWeight)
		}
		if j := l.original(link); l.Links[j].Weight != link.Weight {
			return fmt.Errorf("%s: nodes %q and %q are listed with two weights: %v here, and %v at %s",
				place(i), link.From, link.To, link.Weight, l.Links[j].Weight, place(j))
		}
	}
	return nil
}

// Strays returns the links to a node that none of the sequences has, each with that node.
func (l *LinkList) Strays(sequences []sequence.Sequence) iter.Seq2[int, string] {
	present := map[string]bool{}
	for _, s := range sequences {
		for i := range s.Len() {
			present[s.Node(i)] = true
		}
	}
	return func(yield func(int, string) bool) {
		for i, link := range l.Links {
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

// CheckNodes refuses, for training, a link to a node that no sequence has.
func (l *LinkList) CheckNodes(sequences []sequence.Sequence, place func(i int) string) error {
	for i, node := range l.Strays(sequences) {
		return fmt.Errorf("%s: an edge goes to node %q, which no sequence has%s", place(i), node, otherSpelling(node, sequences))
	}
	return nil
}

// otherSpelling points to a node whose name differs from this one only in case, or as 1001, 01001
// and 1001.0 do. Names must match exactly, but a spreadsheet often rewrites one of two files.
func otherSpelling(name string, sequences []sequence.Sequence) string {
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

// NoteIdle tells of the links for one sequence that training cannot use. They
// are no error: the model keeps them, and a later table may have that sequence.
func (l *LinkList) NoteIdle(sequences []sequence.Sequence, place func(i int) string) []string {
	if !l.bySequence {
		return nil
	}
	present := map[[2]string]bool{}
	for _, s := range sequences {
		for i := range s.Len() {
			present[[2]string{s.Name, s.Node(i)}] = true
		}
	}
	idle := slices.DeleteFunc(sequence.Indices(len(l.Links)), func(i int) bool {
		link := l.Links[i]
		return link.Sequence == "" || present[[2]string{link.Sequence, link.From}] && present[[2]string{link.Sequence, link.To}]
	})
	if len(idle) == 0 {
		return nil
	}
	first := l.Links[idle[0]]
	return []string{fmt.Sprintf("%s: the training data have no sequence %q with the nodes %q and %q. Edges skipped for this reason: %d of %d.",
		place(idle[0]), first.Sequence, first.From, first.To, len(idle), len(l.Links))}
}

func (l *LinkList) edges(s *sequence.Sequence) iter.Seq[layers.Edge] {
	rows := make(map[string]int, s.Len())
	for i := range s.Len() {
		rows[s.Node(i)] = i
	}
	owners := slices.Compact([]string{"", s.Name})
	return func(yield func(layers.Edge) bool) {
		for from := range s.Len() {
			for _, owner := range owners {
				for _, i := range l.leaving[[2]string{owner, s.Node(from)}] {
					to, found := rows[l.Links[i].key().high]
					if found && !yield(layers.Edge{From: from, To: to, Weight: l.Links[i].Weight}) {
						return
					}
				}
			}
		}
	}
}
