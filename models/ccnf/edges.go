package ccnf

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/internal/saved"
)

// Edge joins two nodes of one sequence, by their rows in it.
type Edge = layers.Edge

// Link joins two nodes by name. It has no direction, and a pair that is listed
// again with the same weight counts once.
type Link struct {
	From, To string
	Weight   float64 // at least 0; 1 for an unweighted graph
	Sequence string  // the Name of the one sequence that has the link; "": every sequence
}

// Edges is one type of edge: a rule that says which nodes of a sequence are
// joined, and how strongly. A model learns one weight for each type.
type Edges struct{ kind edges.Type }

// Lag joins nodes that are k steps apart. See [Sequence.Steps].
func Lag(k int) Edges { return edgesOf(edges.Rule{Kind: edges.Lag, K: k}) }

// GridAxes joins each cell to those above, below, left and right of it. See [Sequence.Cells].
func GridAxes() Edges { return edgesOf(edges.Rule{Kind: edges.Axes}) }

// GridDiagonals joins each cell to the four that touch its corners.
func GridDiagonals() Edges { return edgesOf(edges.Rule{Kind: edges.Diagonals}) }

// GridRays joins each cell to those that lie from..to steps away along the eight compass rays.
func GridRays(from, to int) Edges { return edgesOf(edges.Rule{Kind: edges.Rays, From: from, To: to}) }

// KNN joins two nodes, with weight 1, if either is among the other's k
// nearest. The distance is Euclidean, over the given columns of
// [Sequence.Coordinates]; of nodes equally far, the earlier is the nearer.
func KNN(k int, columns ...int) Edges {
	return edgesOf(edges.Rule{Kind: edges.KNN, K: k, Columns: slices.Clone(columns)})
}

// RBF joins nodes at a distance r ≤ 3σ with weight exp(−r²/2σ²). The distance is as for [KNN].
func RBF(sigma float64, columns ...int) Edges {
	return edgesOf(edges.Rule{Kind: edges.RBF, Sigma: sigma, Columns: slices.Clone(columns)})
}

// Links joins nodes by name; see [Sequence.Nodes]. The model remembers the
// list, and skips the links to nodes that a sequence lacks.
func Links(name string, links []Link) Edges {
	return Edges{edges.Type{Rule: edges.Rule{Kind: edges.Links, Source: name}, Links: linkListOf(links)}}
}

// Own takes the edges that each sequence brings in Sequence.Edges[i].
func Own(i int) Edges { return edgesOf(edges.Rule{Kind: edges.Own, K: i}) }

// ParseEdges reads an edge type as the command line spells it: lag:K,
// grid:axes, grid:diagonals, grid:rays:A-B, file:PATH, knn:K:COLS or
// rbf:SIGMA:COLS. The last three refer to tables, so they serve [FitTable]
// and [CrossValidateTable], which also read the file.
func ParseEdges(spec string) (Edges, error) {
	rule, err := edges.Parse(spec)
	if err == nil {
		err = rule.Check()
	}
	if err != nil {
		return Edges{}, fmt.Errorf("edges %q: %w", spec, err)
	}
	return edgesOf(rule), nil
}

// String names the type. One that came from [ParseEdges] is spelt as that reads it.
func (e Edges) String() string { return e.kind.String() }

// File returns the PATH of file:PATH, and "" for any other type.
func (e Edges) File() string {
	if e.kind.Rule.Kind != edges.File {
		return ""
	}
	return e.kind.Rule.Source
}

// UnmarshalText is [ParseEdges], for flags and settings files.
func (e *Edges) UnmarshalText(text []byte) (err error) {
	*e, err = ParseEdges(string(text))
	return err
}

func edgesOf(rule edges.Rule) Edges { return Edges{edges.Type{Rule: rule}} }

func linkListOf(links []Link) *edges.LinkList {
	return edges.NewLinkList(saved.Each(links, func(l Link) edges.Link { return edges.Link(l) }))
}
