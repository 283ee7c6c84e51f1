package mixture

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
)

// A Pool gives the negative log density of a mixture, and each cell's share of it, from those of its parts.
type Pool struct {
	// Shares and Posterior, the parts' probabilities given the row, are set by Finish.
	Shares, Posterior []float64

	parts []float64
}

// NewPool is for rows of so many cells.
func NewPool(cells int) Pool { return Pool{Shares: make([]float64, cells)} }

// Reset begins a row.
func (p *Pool) Reset() {
	p.Posterior, p.parts = p.Posterior[:0], p.parts[:0]
	clear(p.Shares)
}

// Add takes one part's prior weight, its negative log density, and the cells' shares of that.
func (p *Pool) Add(weight, cost float64, shares []float64) {
	p.Posterior = append(p.Posterior, math.Log(weight)-cost)
	p.parts = append(p.parts, shares...)
}

// Finish weighs the parts' shares by their posterior. What is left, the price of not knowing the part,
// is divided equally among the cells that are present.
func (p *Pool) Finish(row []float64) (cost float64) {
	cost = -floats.LogSumExp(p.Posterior)
	for i, v := range p.Posterior {
		p.Posterior[i] = math.Exp(v + cost)
	}
	floats.Scale(1/floats.Sum(p.Posterior), p.Posterior)
	for i, chance := range p.Posterior {
		dense.AddScaled(p.Shares, chance, p.parts[i*len(row):][:len(row)])
	}
	rest := (cost - floats.Sum(p.Shares)) / float64(len(row)-floats.Count(math.IsNaN, row))
	for k, x := range row {
		if !math.IsNaN(x) {
			p.Shares[k] += rest
		}
	}
	return cost
}
