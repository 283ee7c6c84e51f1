// Package regimes is the chain of regimes that the HMM and the switching NSSM share: its posterior and its cost,
// and the segmentation of steps by their costs. It knows nothing of where those costs come from.
package regimes

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
)

// Max is the most regimes, well above real use.
const Max = 100

// A Chain is the posterior over the probabilities of the first regime, and of each move. Every prior count is 1.
type Chain struct {
	First, Next *layers.Dirichlet
	// Price is what a change of regime costs in a segmentation, in nats, beyond its improbability.
	Price float64
	// Block, if above 1, is a number of steps that share a regime. Next then counts the moves between blocks.
	Block int
}

// NewChain returns the prior of a chain. One that runs left to right starts in regime 0, and can move only to the next.
func NewChain(n int, leftToRight bool) (*Chain, error) {
	first, next := graph.NewArray(nil, n), graph.NewArray(nil, n, n)
	for i := range n {
		if !leftToRight || i == 0 {
			first.Data()[i] = 1
		}
		for j := range n {
			if !leftToRight || j == i || j == i+1 {
				next.Data()[i*n+j] = 1
			}
		}
	}
	start, startErr := layers.NewDirichlet("regimes/first", first)
	moves, movesErr := layers.NewDirichlet("regimes/next", next)
	return &Chain{First: start, Next: moves}, cmp.Or(startErr, movesErr)
}

// Len is the number of regimes.
func (c *Chain) Len() int { return c.First.LogCounts.Len() }

// Params returns the log counts. A nil chain has none.
func (c *Chain) Params() graph.Params {
	if c == nil {
		return nil
	}
	return append(c.First.Params(), c.Next.Params()...)
}

// Nodes is a chain's part of a cost.
type Nodes struct {
	Cost       *graph.Node // −log Z
	Divergence *graph.Node // of both posteriors from their priors
	Smoothed   *graph.Node // γ: steps × regimes
	Moves      *graph.Node // N: regimes × regimes
}

// Unknown is the label of a step whose regime is not known.
const Unknown = -1

// againstLabel is added to a step's costs in the regimes that it is known not to be in.
const againstLabel = 1e6

// Cost sums the regimes out of the costs of each step in each regime. labels may be nil.
func (c *Chain) Cost(costs *graph.Node, lengths, labels []int) Nodes {
	g, n := costs.Graph(), c.Len()
	blockOf, lengths := Blocks(lengths, max(c.Block, 1))
	blocks := blockOf[len(blockOf)-1] + 1
	var indices *graph.Node
	if c.Block > 1 {
		indices = g.Indices("blocks", blockOf)
		costs = costs.ScatterAdd(indices, blocks).AsRows()
	}
	if labels != nil {
		costs = costs.Add(g.Data("against labels", penalties(labels, blockOf, blocks, n).Gonum()))
	}
	moves := c.Next.ExpectedLog(g).Sub(g.Const(prices(n, c.Price).Gonum()))
	chain := layers.RegimeChain{Start: c.First.ExpectedLog(g), Moves: moves, Connected: c.Markov().connected()}
	r := chain.Filter(costs, g.Indices("lengths", lengths))
	if indices != nil {
		r.Smoothed = r.Smoothed.Gather(indices)
	}
	return Nodes{r.LogDensity.Sum().Neg(), c.First.Divergence(g).Add(c.Next.Divergence(g)), r.Smoothed, r.Moves}
}

// Blocks cuts each sequence into blocks of a size. It returns each step's block, and the sequences' lengths in blocks.
func Blocks(lengths []int, size int) (blockOf, inBlocks []int) {
	first := 0
	for _, length := range lengths {
		for t := range length {
			blockOf = append(blockOf, first+t/size)
		}
		inBlocks = append(inBlocks, (length+size-1)/size)
		first += (length + size - 1) / size
	}
	return blockOf, inBlocks
}

// penalties holds each block to the last label within it.
func penalties(labels, blockOf []int, blocks, n int) dense.Matrix {
	against := dense.New(blocks, n)
	for t, label := range labels {
		if label != Unknown {
			row := against.Row(blockOf[t])
			for i := range row {
				row[i] = againstLabel
			}
			row[label] = 0
		}
	}
	return against
}

// prices has the price of each move.
func prices(n int, price float64) dense.Matrix {
	m := dense.View(slices.Repeat([]float64{price}, n*n), n, n)
	m.AddDiagonal(-price)
	return m
}

// Observe sets the posterior from each step's probabilities, and the expected moves. With no moves, it counts those
// between the first steps of the blocks as if they were independent.
func (c *Chain) Observe(probabilities, moves dense.Matrix, lengths []int) error {
	n, block := c.Len(), max(c.Block, 1)
	first, counted, from := make([]float64, n), dense.New(n, n), 0
	for _, length := range lengths {
		floats.Add(first, probabilities.Row(from))
		for t := from + block; t < from+length && moves.Rows == 0; t += block {
			for i, p := range probabilities.Row(t - block) {
				dense.AddScaled(counted.Row(i), p, probabilities.Row(t))
			}
		}
		from += length
	}
	if moves.Rows > 0 {
		counted.CopyFrom(moves)
	}
	return cmp.Or(c.First.Observe(notNegative(first)), c.Next.Observe(notNegative(counted.Data)))
}

// notNegative removes the rounding of a derivative that should be 0.
func notNegative(values []float64) []float64 {
	for i, v := range values {
		values[i] = max(v, 0)
	}
	return values
}

// stepCounts is W in single steps: within a block the chain stays.
func (c *Chain) stepCounts() dense.Matrix {
	n := c.Len()
	counts := dense.View(c.Next.Counts(), n, n)
	for i := range n {
		counts.Row(i)[i] += float64(max(c.Block-1, 0)) * floats.Sum(counts.Row(i))
	}
	return counts
}

// Frequent counts the regimes that were entered at least so often, at the start of a sequence or from another.
func (c *Chain) Frequent(stays float64) (frequent int) {
	n, moves := c.Len(), c.Next.Counts()
	for j, first := range c.First.Counts() {
		entered := max(first-1, 0)
		for i := range n {
			if i != j {
				entered += max(moves[i*n+j]-1, 0)
			}
		}
		if entered >= stays {
			frequent++
		}
	}
	return frequent
}

// Unblock makes the chain count single steps.
func (c *Chain) Unblock() error {
	counts := c.stepCounts()
	floats.AddConst(-1, counts.Data)
	c.Block = 0
	return c.Next.Observe(notNegative(counts.Data))
}

// Markov returns the chain at its mean probabilities, in single steps.
func (c *Chain) Markov() Markov {
	next := c.stepCounts()
	for i := range next.Rows {
		floats.Scale(1/floats.Sum(next.Row(i)), next.Row(i))
	}
	return Markov{First: c.First.Means(), Next: next, Price: c.Price}
}

// A Markov is a chain with known probabilities.
type Markov struct {
	First []float64
	Next  dense.Matrix // from × to
	Price float64
}

// Valid reports whether every probability is a positive number, as it is in a chain that allows every move, and the price in range.
func (m Markov) Valid() bool {
	return slices.Min(m.First) > 0 && slices.Min(m.Next.Data) > 0 && m.Price >= 0 && m.Price <= MaxPrice
}

func (m Markov) connected() bool {
	const tiny = 1e-30
	return slices.Min(m.First) > tiny && slices.Min(m.Next.Data) > tiny
}

// Logs returns the logarithms of First and of Next, less the price of each move. That of 0 is −1e30.
func (m Markov) Logs() (first []float64, next dense.Matrix) {
	first, next = slices.Clone(m.First), m.Next.Clone()
	for _, values := range [][]float64{first, next.Data} {
		for i, p := range values {
			values[i] = max(math.Log(p), -1e30)
		}
	}
	floats.Sub(next.Data, prices(len(first), m.Price).Data)
	return first, next
}
