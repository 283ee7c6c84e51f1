package op

import (
	"errors"
	"fmt"

	"github.com/seawhip/seawhip/internal/parallel"
)

var errRowsDiffer = errors.New("the numbers of rows differ")

// StepsOf returns a vector of zeros with n's rows. It passes their number on, and nothing else.
func StepsOf(n *Node) *Node { return n.builder.Scalar(0).Apply(RepeatRows{}, n) }

// CheckLengths reports lengths that do not divide so many steps into sequences.
func CheckLengths(lengths []float64, steps int) error {
	total := 0.0
	for i, v := range lengths {
		if v < 1 || v > float64(steps) || float64(int(v)) != v {
			return fmt.Errorf("the length of sequence %d is %v, not a whole number from 1 to the %d steps in all", i, v, steps)
		}
		total += v
	}
	if total != float64(steps) {
		return fmt.Errorf("the lengths of the sequences add up to %.0f, but there are %d steps", total, steps)
	}
	return nil
}

// A Sequence is the rows that a scan visits from one start.
type Sequence struct {
	Index  int
	First  int // the row of its first step
	Length int
	Stride int // 1, or −1 to go backwards
}

// Row returns the row of a step.
func (s Sequence) Row(step int) int { return s.First + step*s.Stride }

// EachSequence visits the sequences that checked lengths describe.
func EachSequence(lengths []float64, backward bool, visit func(Sequence)) {
	from := 0
	for i, v := range lengths {
		if length := int(v); backward {
			visit(Sequence{i, from + length - 1, length, -1})
		} else {
			visit(Sequence{i, from, length, 1})
		}
		from += int(v)
	}
}

// Boundary says where sequences are. Its operands are their lengths and the steps.
type Boundary struct {
	flat
	Mark     Mark
	Backward bool
}

// A Mark is what a [Boundary] gives.
type Mark int

// The marks.
const (
	IsFirst    Mark = iota // for each step, 1 if it is the first of its sequence, and otherwise 0
	SequenceOf             // for each step, the index of its sequence
	FirstRow               // for each sequence, the row of its first step
)

func (Boundary) String() string { return "Boundary" }

// Shape implements [Primitive].
func (p Boundary) Shape(in []Shape) (Shape, error) {
	if p.Mark == FirstRow {
		return in[0], nil
	}
	return in[1], nil
}

// Prepare implements [Primitive].
func (p Boundary) Prepare([]Shape, Shape, *parallel.Pool) Kernel {
	return func(dst []float64, in [][]float64) error {
		if err := CheckLengths(in[0], len(in[1])); err != nil {
			return err
		}
		clear(dst)
		EachSequence(in[0], p.Backward, func(s Sequence) {
			switch p.Mark {
			case IsFirst:
				dst[s.First] = 1
			case SequenceOf:
				for step := range s.Length {
					dst[s.Row(step)] = float64(s.Index)
				}
			case FirstRow:
				dst[s.Index] = float64(s.First)
			}
		})
		return nil
	}
}
