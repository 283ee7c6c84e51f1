package nssm

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/kernel"
)

// A mixture is a weighted sum of Gaussians.
type mixture []component

type component struct {
	Weight float64   `json:"weight"`
	Mean   []float64 `json:"mean"`
	Cov    []float64 `json:"cov"` // row-major
}

func (m mixture) check(n int) error {
	if len(m) == 0 || slices.ContainsFunc(m, func(c component) bool {
		return !(c.Weight > 0) || len(c.Mean) != n || len(c.Cov) != n*n
	}) {
		return fmt.Errorf("a distribution is not a mixture in %d dimensions", n)
	}
	return nil
}

// thinned returns at most the given number of rows, evenly spread. The golden ratio's offsets keep
// the choice from locking on to a period.
func thinned(points matrix, most int) matrix {
	if points.rows <= most {
		return points
	}
	few := newMatrix(most, points.cols)
	for i := range most {
		copy(few.row(i), points.row(spreadOut(i, most, points.rows)))
	}
	return few
}

// spreadOut returns the i-th of n increasing places below total.
func spreadOut(i, n, total int) int {
	_, offset := math.Modf(float64(i+1) * math.Phi)
	from, to := i*total/n, (i+1)*total/n
	return from + int(offset*float64(to-from))
}

// newMixture clusters the points into at most n groups and fits a Gaussian to each. Every covariance is drawn
// towards that of all the points, as if by a few more of them, and has floor added to its diagonal.
func newMixture(points matrix, n int, floor []float64) mixture {
	dim := points.cols
	all := make([]int, points.rows)
	for i := range all {
		all[i] = i
	}
	whole := gaussianOf(points, all)
	var m mixture
	for _, group := range cluster(points, all, n) {
		c := gaussianOf(points, group)
		borrowed := 1 + float64(dim)/4
		share := borrowed / (borrowed + float64(len(group)))
		kernel.Linear(c.Cov, c.Cov, whole.Cov, 1-share, share)
		for k, v := range floor {
			c.Cov[k*dim+k] += v
		}
		m = append(m, c)
	}
	return m
}

func gaussianOf(points matrix, group []int) component {
	n := float64(len(group))
	c := component{Weight: n / float64(points.rows), Mean: meanOf(points, group)}
	r := newRegression(points.cols, 0)
	for _, i := range group {
		offset, _ := r.next()
		kernel.Sub(offset, points.row(i), c.Mean)
	}
	c.Cov = r.moments().data
	kernel.Affine(c.Cov, c.Cov, 1/n, 0)
	return c
}

func meanOf(points matrix, group []int) []float64 {
	mean := make([]float64, points.cols)
	for _, i := range group {
		addScaled(mean, 1/float64(len(group)), points.row(i))
	}
	return mean
}

// cluster is k-means, from centres spread evenly over the rows. It returns the groups that are not empty.
func cluster(points matrix, all []int, n int) [][]int {
	const sweeps = 10
	if n = min(n, points.rows); n <= 1 {
		return [][]int{all}
	}
	centres := thinned(points, n).clone()
	products, norms := newMatrix(points.rows, n), make([]float64, n)
	groups := make([][]int, n)
	for range sweeps {
		products.mulT(points, centres, 0)
		for c := range groups {
			groups[c], norms[c] = groups[c][:0], dot(centres.row(c), centres.row(c))/2
		}
		for i := range points.rows {
			nearest, row := 0, products.row(i)
			for c := range row {
				if norms[c]-row[c] < norms[nearest]-row[nearest] {
					nearest = c
				}
			}
			groups[nearest] = append(groups[nearest], i)
		}
		for c, group := range groups {
			if len(group) > 0 {
				copy(centres.row(c), meanOf(points, group))
			}
		}
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) == 0 })
}
