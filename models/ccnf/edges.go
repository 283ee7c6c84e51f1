package ccnf

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/layers"
)

// Edge joins two nodes of one sequence, by their rows in it.
type Edge = layers.Edge

// Edges is one type of edge: a rule that says which nodes of a sequence are
// joined, and how strongly. A model learns one weight for each type.
type Edges struct {
	rule  edgeRule
	links *linkList // of a file or a list; nil until a file is read
}

// edgeRule is what a model file holds of an edge type.
type edgeRule struct {
	Kind    edgeKind `json:"kind"`
	K       int      `json:"k,omitempty"`    // the lag, the neighbours, or the index into Sequence.Edges
	From    int      `json:"from,omitempty"` // the distances along a grid's rays
	To      int      `json:"to,omitempty"`
	Sigma   float64  `json:"sigma,omitempty"`
	Columns []int    `json:"columns,omitempty"` // of Sequence.Coordinates
	Names   []string `json:"names,omitempty"`   // the same columns in a table
	Source  string   `json:"source,omitempty"`  // the path of a file, or the name of a list
}

type edgeKind string

const (
	lagKind       edgeKind = "lag"
	axesKind      edgeKind = "grid:axes"
	diagonalsKind edgeKind = "grid:diagonals"
	raysKind      edgeKind = "grid:rays"
	knnKind       edgeKind = "knn"
	rbfKind       edgeKind = "rbf"
	fileKind      edgeKind = "file"
	linksKind     edgeKind = "links"
	ownKind       edgeKind = "own"
)

// Lag joins nodes that are k steps apart. See [Sequence.Steps].
func Lag(k int) Edges { return Edges{rule: edgeRule{Kind: lagKind, K: k}} }

// GridAxes joins each cell to those above, below, left and right of it. See [Sequence.Cells].
func GridAxes() Edges { return Edges{rule: edgeRule{Kind: axesKind}} }

// GridDiagonals joins each cell to the four that touch its corners.
func GridDiagonals() Edges { return Edges{rule: edgeRule{Kind: diagonalsKind}} }

// GridRays joins each cell to those that lie from..to steps away along the eight compass rays.
func GridRays(from, to int) Edges { return Edges{rule: edgeRule{Kind: raysKind, From: from, To: to}} }

// KNN joins two nodes, with weight 1, if either is among the other's k
// nearest. The distance is Euclidean, over the given columns of
// [Sequence.Coordinates]; of nodes equally far, the earlier is the nearer.
func KNN(k int, columns ...int) Edges {
	return Edges{rule: edgeRule{Kind: knnKind, K: k, Columns: slices.Clone(columns)}}
}

// RBF joins nodes at a distance r ≤ 3σ with weight exp(−r²/2σ²). The distance is as for [KNN].
func RBF(sigma float64, columns ...int) Edges {
	return Edges{rule: edgeRule{Kind: rbfKind, Sigma: sigma, Columns: slices.Clone(columns)}}
}

// Links joins nodes by name; see [Sequence.Nodes]. The model remembers the
// list, and skips the links to nodes that a sequence lacks.
func Links(name string, links []Link) Edges {
	return Edges{rule: edgeRule{Kind: linksKind, Source: name}, links: newLinkList(slices.Clone(links))}
}

// Own takes the edges that each sequence brings in Sequence.Edges[i].
func Own(i int) Edges { return Edges{rule: edgeRule{Kind: ownKind, K: i}} }

// ParseEdges reads an edge type as the command line spells it: lag:K,
// grid:axes, grid:diagonals, grid:rays:A-B, file:PATH, knn:K:COLS or
// rbf:SIGMA:COLS. The last three refer to tables, so they serve [FitTable]
// and [CrossValidateTable], which also read the file.
func ParseEdges(spec string) (Edges, error) {
	rule, err := parseRule(spec)
	if err == nil {
		err = rule.check()
	}
	if err != nil {
		return Edges{}, fmt.Errorf("edges %q: %w", spec, err)
	}
	return Edges{rule: rule}, nil
}

func parseRule(spec string) (edgeRule, error) {
	kind, rest, _ := strings.Cut(strings.TrimSpace(spec), ":")
	first, second, _ := strings.Cut(rest, ":")
	rule := edgeRule{Kind: edgeKind(strings.ToLower(kind))}
	if rule.Kind == "grid" {
		rule.Kind += edgeKind(":" + strings.ToLower(first))
	}
	var err error
	switch rule.Kind {
	case axesKind, diagonalsKind:
		if second != "" {
			err = fmt.Errorf("nothing may follow %s", rule.Kind)
		}
	case raysKind:
		from, to, isRange := strings.Cut(second, "-")
		if !isRange {
			to = from
		}
		if rule.From, err = wholeNumber(from, "grid:rays:5-6"); err == nil {
			rule.To, err = wholeNumber(to, "grid:rays:5-6")
		}
	case lagKind:
		rule.K, err = wholeNumber(rest, "lag:1")
	case fileKind:
		rule.Source = rest
	case knnKind:
		rule.Names = columnNames(second)
		rule.K, err = wholeNumber(first, "knn:5:x,y")
	case rbfKind:
		rule.Names = columnNames(second)
		if rule.Sigma, err = strconv.ParseFloat(strings.TrimSpace(first), 64); err != nil {
			err = fmt.Errorf("%q is not a number, as in rbf:0.5:x,y", first)
		}
	default:
		err = errors.New("want lag:K, grid:axes, grid:diagonals, grid:rays:A-B, file:PATH, knn:K:COLS or rbf:SIGMA:COLS")
	}
	return rule, err
}

func wholeNumber(text, example string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number, as in %s", text, example)
	}
	return n, nil
}

func columnNames(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (r edgeRule) check() error {
	switch r.Kind {
	case axesKind, diagonalsKind, linksKind:
	case lagKind, knnKind:
		if r.K < 1 {
			return errors.New("the number K must be at least 1")
		}
	case raysKind:
		if r.From < 1 || r.To < r.From || r.To > maxRay {
			return fmt.Errorf("the distances A-B must have 1 ≤ A ≤ B ≤ %d", maxRay)
		}
	case rbfKind:
		if !(r.Sigma >= 1e-150 && r.Sigma <= 1e150) {
			return errors.New("the width SIGMA must be positive and finite")
		}
	case fileKind:
		if r.Source == "" {
			return errors.New("the path is missing, as in file:edges.csv")
		}
	case ownKind:
		if r.K < 0 {
			return errors.New("the index must not be negative")
		}
	default:
		return errors.New("not an edge type: make one with Lag, GridAxes, ParseEdges or the like")
	}
	if r.spatial() && len(r.Columns)+len(r.Names) == 0 {
		return errors.New("it needs the columns to measure distance over, as in knn:5:x,y or rbf:0.5:x,y")
	}
	return nil
}

func (r edgeRule) spatial() bool { return r.Kind == knnKind || r.Kind == rbfKind }
func (r edgeRule) onGrid() bool  { return strings.HasPrefix(string(r.Kind), "grid:") }
func (r edgeRule) listed() bool  { return r.Kind == fileKind || r.Kind == linksKind }

// String names the type. One that came from [ParseEdges] is spelt as that reads it.
func (e Edges) String() string {
	r := e.rule
	columns := slices.Clone(r.Names)
	if columns == nil {
		for _, c := range r.Columns {
			columns = append(columns, strconv.Itoa(c))
		}
	}
	switch r.Kind {
	case lagKind, ownKind:
		return fmt.Sprintf("%s:%d", r.Kind, r.K)
	case raysKind:
		return fmt.Sprintf("%s:%d-%d", r.Kind, r.From, r.To)
	case knnKind:
		return fmt.Sprintf("%s:%d:%s", r.Kind, r.K, strings.Join(columns, ","))
	case rbfKind:
		return fmt.Sprintf("%s:%v:%s", r.Kind, r.Sigma, strings.Join(columns, ","))
	case fileKind, linksKind:
		return fmt.Sprintf("%s:%s", r.Kind, r.Source)
	}
	return string(r.Kind)
}

// File returns the PATH of file:PATH, and "" for any other type.
func (e Edges) File() string {
	if e.rule.Kind != fileKind {
		return ""
	}
	return e.rule.Source
}

// UnmarshalText is [ParseEdges], for flags and settings files.
func (e *Edges) UnmarshalText(text []byte) (err error) {
	*e, err = ParseEdges(string(text))
	return err
}
