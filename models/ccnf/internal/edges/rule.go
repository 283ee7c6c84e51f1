// Package edges turns the CCNF's edge types into the graphs of sequences.
package edges

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Input past one of these limits is refused before the memory for it is taken.
const (
	maxEdges = 50_000_000 // in the distinct graphs of one call
	maxRay   = 1000
	// MaxWeight keeps the type's own weight, which falls as an edge's grows, far above the least that a fit allows.
	MaxWeight = 1e50
)

// Type is one type of edge, with its own learned weight.
type Type struct {
	Rule  Rule
	Links *LinkList // of a file or a list; nil until a file is read
}

// Rule says which nodes a type joins.
type Rule struct {
	Kind     Kind
	K        int // the lag, the neighbours, or the index into Sequence.Edges
	From, To int // the distances along a grid's rays
	Sigma    float64
	Columns  []int    // of Sequence.Coordinates
	Names    []string // the same columns in a table
	Source   string   // the path of a file, or the name of a list
	Falloff  Falloff  // of a knn type whose edges may weigh by distance
}

// Kind is a family of rules, spelt as in the command line and in a model file.
type Kind string

// The kinds.
const (
	Lag       Kind = "lag"
	Axes      Kind = "grid:axes"
	Diagonals Kind = "grid:diagonals"
	Rays      Kind = "grid:rays"
	KNN       Kind = "knn"
	RBF       Kind = "rbf"
	File      Kind = "file"
	Links     Kind = "links"
	Own       Kind = "own"
)

// Parse reads a rule as the command line spells it. It does not check it.
func Parse(spec string) (Rule, error) {
	kind, rest, _ := strings.Cut(strings.TrimSpace(spec), ":")
	first, second, _ := strings.Cut(rest, ":")
	rule := Rule{Kind: Kind(strings.ToLower(kind))}
	if rule.Kind == "grid" {
		rule.Kind += Kind(":" + strings.ToLower(first))
	}
	var err error
	switch rule.Kind {
	case Axes, Diagonals:
		if second != "" {
			err = fmt.Errorf("nothing may follow %s", rule.Kind)
		}
	case Rays:
		from, to, isRange := strings.Cut(second, "-")
		if !isRange {
			to = from
		}
		if rule.From, err = wholeNumber(from, "grid:rays:5-6"); err == nil {
			rule.To, err = wholeNumber(to, "grid:rays:5-6")
		}
	case Lag:
		rule.K, err = wholeNumber(rest, "lag:1")
	case File:
		rule.Source = rest
	case KNN:
		rule.Names = columnNames(second)
		rule.K, err = wholeNumber(first, "knn:5:x,y")
	case RBF:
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

// Check refuses a rule that makes no sense.
func (r Rule) Check() error {
	switch r.Kind {
	case Axes, Diagonals, Links:
	case Lag, KNN:
		if r.K < 1 {
			return errors.New("the number K must be at least 1")
		}
	case Rays:
		if r.From < 1 || r.To < r.From || r.To > maxRay {
			return fmt.Errorf("the distances A-B must have 1 ≤ A ≤ B ≤ %d", maxRay)
		}
	case RBF:
		if !(r.Sigma >= 1e-300 && r.Sigma <= 1e150) {
			return errors.New("the width SIGMA must be positive and finite")
		}
	case File:
		if r.Source == "" {
			return errors.New("the path is missing, as in file:edges.csv")
		}
	case Own:
		if r.K < 0 {
			return errors.New("the index must not be negative")
		}
	default:
		return errors.New("not an edge type: make one with Lag, GridAxes, ParseEdges or the like")
	}
	if r.Spatial() && len(r.Columns)+len(r.Names) == 0 {
		return errors.New("it needs the columns to measure distance over, as in knn:5:x,y or rbf:0.5:x,y")
	}
	return nil
}

// Spatial reports whether the rule measures distances.
func (r Rule) Spatial() bool { return r.Kind == KNN || r.Kind == RBF }

// OnGrid reports whether the rule needs cells.
func (r Rule) OnGrid() bool { return strings.HasPrefix(string(r.Kind), "grid:") }

// Listed reports whether the rule has a list of links.
func (r Rule) Listed() bool { return r.Kind == File || r.Kind == Links }

// String names the type. One that came from [Parse] is spelt as that reads it.
func (e Type) String() string {
	r := e.Rule
	columns := slices.Clone(r.Names)
	if columns == nil {
		for _, c := range r.Columns {
			columns = append(columns, strconv.Itoa(c))
		}
	}
	switch r.Kind {
	case Lag, Own:
		return fmt.Sprintf("%s:%d", r.Kind, r.K)
	case Rays:
		return fmt.Sprintf("%s:%d-%d", r.Kind, r.From, r.To)
	case KNN:
		return fmt.Sprintf("%s:%d:%s", r.Kind, r.K, strings.Join(columns, ","))
	case RBF:
		return fmt.Sprintf("%s:%v:%s", r.Kind, r.Sigma, strings.Join(columns, ","))
	case File, Links:
		return fmt.Sprintf("%s:%s", r.Kind, r.Source)
	}
	return string(r.Kind)
}
