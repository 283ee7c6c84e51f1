package nssm

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
)

const mostLongRunRows = 8192

// completed returns a sample of the rows that have any value, with their missing cells drawn given the others
// from one Gaussian (stochastic expectation-maximisation). Interpolation would blur how the channels move together.
func completed(data series) matrix {
	const sweeps = 8
	x, _ := data.views()
	filled := data.interpolated()
	var steps []int
	for t := range x.rows {
		if anyPresent(x.row(t)) {
			steps = append(steps, t)
		}
	}
	n := min(len(steps), max(mostLongRunRows, 20*x.cols))
	rows, missing, gaps := newMatrix(n, x.cols), make([][]int, n), false
	for i := range n {
		t := steps[spreadOut(i, n, len(steps))]
		copy(rows.row(i), filled.row(t))
		for k, v := range x.row(t) {
			if math.IsNaN(v) {
				missing[i], gaps = append(missing[i], k), true
			}
		}
	}
	random := rand.New(rand.NewPCG(0, 0))
	for sweep := 0; gaps && sweep < sweeps; sweep++ {
		whole := newMixture(rows, 1, nil)[0]
		factor, precision := matrixOf(whole.Cov, x.cols, x.cols), newMatrix(x.cols, x.cols)
		factor.addDiagonal(1e-6)
		factor.factor()
		precision.addDiagonal(1)
		factor.solveRows(precision)
		for i, cells := range missing {
			for _, k := range cells {
				row, p := rows.row(i), precision.row(k)
				row[k] += (kernel.Dot(p, whole.Mean)-kernel.Dot(p, row))/p[k] + random.NormFloat64()/math.Sqrt(p[k])
			}
		}
	}
	return rows
}

// longRun estimates the distribution of complete rows of outputs. It has full covariances, because a lasting fault
// often shows only in how the channels move together. More components are taken while they make both the
// first and the last quarter of the rows likelier when fitted to the others.
func longRun(rows matrix) mixture {
	const mostComponents, worthwhile = 16, 0.05
	floor := make([]float64, rows.cols)
	kernel.Fill(floor, 1e-9)
	if rows.rows < 2*rows.cols {
		kernel.Fill(floor, 0.05) // too few rows to tell a thin direction from chance
	}
	quarter := rows.rows / 4
	heldOut := func(n int) [2]float64 {
		return [2]float64{
			meanCost(newMixture(rows.span(quarter, rows.rows), n, floor), rows.span(0, quarter)),
			meanCost(newMixture(rows.span(0, rows.rows-quarter), n, floor), rows.span(rows.rows-quarter, rows.rows)),
		}
	}
	best, most := 1, min(mostComponents, rows.rows/(10*rows.cols+20))
	if most > 1 {
		lowest := heldOut(1)
		for n := 2; n <= most; n *= 2 {
			if cost := heldOut(n); cost[0] < lowest[0]-worthwhile && cost[1] < lowest[1]-worthwhile {
				best, lowest = n, cost
			}
		}
	}
	return newMixture(rows, best, floor)
}

func meanCost(m mixture, rows matrix) (cost float64) {
	d := newDensity(m)
	for t := range rows.rows {
		cost += d.cost(rows.row(t)) / float64(rows.rows)
	}
	return cost
}

// A density evaluates a mixture at rows with missing cells. It keeps the factors for the last pattern of them.
type density struct {
	mixture mixture
	pool    pool

	present, wanted []int
	factors         []matrix
	constants       [][]float64 // each output's share of ½ log det 2πΣ
	offset, solved  []float64
}

func newDensity(m mixture) *density {
	n := len(m[0].Mean)
	return &density{mixture: m, pool: newPool(n), offset: make([]float64, n), solved: make([]float64, n)}
}

// cost returns the negative log density of the cells that are present, and leaves their shares in d.pool.shares.
func (d *density) cost(row []float64) float64 {
	d.pool.reset()
	d.wanted = d.wanted[:0]
	for k, v := range row {
		if !math.IsNaN(v) {
			d.wanted = append(d.wanted, k)
		}
	}
	if len(d.wanted) == 0 {
		return 0
	}
	if !slices.Equal(d.wanted, d.present) {
		d.present = append(d.present[:0], d.wanted...)
		d.marginalise()
	}
	for i, c := range d.mixture {
		for j, k := range d.present {
			d.offset[j] = row[k] - c.Mean[k]
		}
		copy(d.solved, d.offset)
		d.factors[i].forward(d.solved)
		d.factors[i].backward(d.solved)
		clear(d.pool.part)
		for j, k := range d.present {
			d.pool.part[k] = d.offset[j]*d.solved[j]/2 + d.constants[i][j]
		}
		d.pool.add(c.Weight, kernel.Sum(d.pool.part), d.pool.part)
	}
	return d.pool.finish(row)
}

func (d *density) marginalise() {
	n := len(d.present)
	d.factors, d.constants = d.factors[:0], d.constants[:0]
	for _, c := range d.mixture {
		factor, own := newMatrix(n, n), make([]float64, n)
		for i, k := range d.present {
			for j, l := range d.present {
				factor.row(i)[j] = c.Cov[k*len(c.Mean)+l]
			}
			own[i] = math.Log(max(factor.at(i, i), 1e-200))
		}
		shared := (factor.factor() - kernel.Sum(own)) / float64(n)
		kernel.Affine(own, own, 0.5, (shared+log2Pi)/2)
		d.factors, d.constants = append(d.factors, factor), append(d.constants, own)
	}
}
