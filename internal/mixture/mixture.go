// Package mixture fits mixtures of Gaussians, and evaluates their density at rows with missing cells.
package mixture

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/regression"
)

// A Mixture is a weighted sum of Gaussians.
type Mixture []Component

// A Component is one of them.
type Component struct {
	Weight float64
	Mean   []float64
	Cov    []float64 // row-major
}

// Check refuses what is not a mixture in n dimensions.
func (m Mixture) Check(n int) error {
	if len(m) == 0 || slices.ContainsFunc(m, func(c Component) bool {
		return !(c.Weight > 0) || len(c.Mean) != n || len(c.Cov) != n*n
	}) {
		return fmt.Errorf("a distribution is not a mixture in %d dimensions", n)
	}
	return nil
}

// Thinned returns at most the given number of rows, evenly spread. The golden ratio's offsets keep
// the choice from locking on to a period.
func Thinned(points dense.Matrix, most int) dense.Matrix {
	if points.Rows <= most {
		return points
	}
	few := dense.New(most, points.Cols)
	for i := range most {
		copy(few.Row(i), points.Row(SpreadOut(i, most, points.Rows)))
	}
	return few
}

// SpreadOut returns the i-th of n increasing places below total.
func SpreadOut(i, n, total int) int {
	_, offset := math.Modf(float64(i+1) * math.Phi)
	from, to := i*total/n, (i+1)*total/n
	return from + int(offset*float64(to-from))
}

// Fit clusters the points into at most n groups and fits a Gaussian to each. Every covariance is drawn
// towards that of all the points, as if by a few more of them, and has floor added to its diagonal.
func Fit(points dense.Matrix, n int, floor []float64) Mixture {
	dim := points.Cols
	all := make([]int, points.Rows)
	for i := range all {
		all[i] = i
	}
	whole := gaussianOf(points, all)
	var m Mixture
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

func gaussianOf(points dense.Matrix, group []int) Component {
	n := float64(len(group))
	c := Component{Weight: n / float64(points.Rows), Mean: meanOf(points, group)}
	r := regression.New(points.Cols, 0)
	for _, i := range group {
		offset, _ := r.Next()
		kernel.Sub(offset, points.Row(i), c.Mean)
	}
	c.Cov = r.Moments().Data
	kernel.Affine(c.Cov, c.Cov, 1/n, 0)
	return c
}

func meanOf(points dense.Matrix, group []int) []float64 {
	mean := make([]float64, points.Cols)
	for _, i := range group {
		dense.AddScaled(mean, 1/float64(len(group)), points.Row(i))
	}
	return mean
}

// cluster is k-means, from centres spread evenly over the rows. It returns the groups that are not empty.
func cluster(points dense.Matrix, all []int, n int) [][]int {
	if n = min(n, points.Rows); n <= 1 {
		return [][]int{all}
	}
	return slices.DeleteFunc(settle(points, Thinned(points, n).Clone()), func(group []int) bool { return len(group) == 0 })
}
