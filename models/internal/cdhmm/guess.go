package cdhmm

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/series"
)

const (
	// usualWindow is about how many steps it takes to see one motion from another, if nothing says how long regimes last.
	usualWindow = 20
	// The products of residuals and regressors are many, so only those of the leading regressors are clustered.
	mostProducts = 256
	// clusteredRows is enough to place the centres of clusters.
	clusteredRows = 2000
)

// guess gives each step a regime, or none.
func (r *Trainer) guess(pooled pooledFit, random *rand.Rand, index int) []int {
	labels := r.data.Labels
	var path []int
	switch {
	case r.Regimes == 1:
		return make([]int, r.data.Y.Rows)
	case labels != nil && index%2 == 0 && slices.Max(labels) == r.Regimes-1:
		return r.spreadLabels(index / 2 * usualWindow / 4)
	case r.LeftToRight:
		path = r.cut(random, index == 0)
	default:
		path = r.cluster(r.describe(pooled, index), r.Regimes, random, func(int) bool { return true })
	}
	if labels != nil {
		agree(path, labels, r.Regimes, !r.LeftToRight)
	}
	return path
}

func (r *Trainer) spans() []series.Span { return series.Series{Lengths: r.data.Lengths}.Spans() }

// spreadLabels gives each step the nearest label within some steps.
func (r *Trainer) spreadLabels(reach int) []int {
	path := slices.Clone(r.data.Labels)
	for _, rows := range r.spans() {
		for t := rows.From; t < rows.To; t++ {
			for d := 1; d <= reach && path[t] == regimes.Unknown; d++ {
				path[t] = max(r.data.Labels[max(t-d, rows.From)], r.data.Labels[min(t+d, rows.To-1)])
			}
		}
	}
	return path
}

// cut divides every sequence among the regimes in their order: evenly, or in random shares.
func (r *Trainer) cut(random *rand.Rand, evenly bool) (path []int) {
	ends := slices.Repeat([]float64{1}, r.Regimes)
	for i := 0; i < len(ends) && !evenly; i++ {
		ends[i] = 0.2 + random.ExpFloat64()
	}
	floats.CumSum(ends, ends)
	for _, length := range r.data.Lengths {
		for t := range length {
			regime, _ := slices.BinarySearch(ends, (float64(t)+0.5)/float64(length)*ends[len(ends)-1])
			path = append(path, regime)
		}
	}
	return path
}

// describe returns what tells regimes apart near each step. Regimes may differ in level, in spread or in motion, and
// may be brief or long, so the starts take turns at the residuals alone, and at their local means beside the logarithms
// of their mean squares and their products with the regressors.
func (r *Trainer) describe(pooled pooledFit, index int) dense.Matrix {
	d, outputs, weights, noiseRoot := &r.data, r.Outputs, pooled.weights, pooled.root
	window, full := max(r.Chain.Block, 1), []bool{r.Regressors > 0, r.Regressors == 0, true}[index%3]
	if full {
		window = max(usualWindow>>(index/3%2), window)
	}
	products, width := 0, outputs
	if full {
		products = min(r.Regressors, mostProducts/outputs)
		width = outputs * (2 + products)
	}
	rows := dense.New(d.Y.Rows, width)
	for t := range d.Y.Rows {
		row, w := rows.Row(t), d.W.Row(t)
		for k, y := range d.Y.Row(t) {
			miss := y - dense.Dot(w, weights.Row(k)) - weights.At(k, len(w))
			if r.Correlated {
				miss -= dense.Dot(row[:k], noiseRoot.Row(k))
			}
			if row[k] = d.Counts.At(t, k) * miss / noiseRoot.At(k, k); full {
				row[outputs+k] = row[k]*row[k] + 1 - d.Counts.At(t, k)
				floats.ScaleTo(row[2*outputs+k*products:][:products], row[k], w[:products])
			}
		}
	}
	rows = r.localMeans(rows, window)
	for t := 0; t < rows.Rows && full; t++ {
		for k, square := range rows.Row(t)[outputs : 2*outputs] {
			rows.Row(t)[outputs+k] = math.Log(square+1e-4) / 2
		}
	}
	return rows
}

// localMeans averages the rows in a window around each step.
func (r *Trainer) localMeans(rows dense.Matrix, window int) dense.Matrix {
	means, sum := dense.New(rows.Rows, rows.Cols), make([]float64, rows.Cols)
	for _, span := range r.spans() {
		clear(sum)
		from, to := span.From, span.From
		for t := span.From; t < span.To; t++ {
			for ; to < min(t+(window+1)/2, span.To); to++ {
				floats.Add(sum, rows.Row(to))
			}
			for ; from < t-window/2; from++ {
				floats.Sub(sum, rows.Row(from))
			}
			floats.ScaleTo(means.Row(t), 1/float64(to-from), sum)
		}
	}
	return means
}

// cluster groups, by k-means, the steps that count and are among those wanted.
func (r *Trainer) cluster(points dense.Matrix, n int, random *rand.Rand, wanted func(t int) bool) []int {
	var counted []int
	for t := range points.Rows {
		if wanted(t) && slices.Max(r.data.Counts.Row(t)) > 0 {
			counted = append(counted, t)
		}
	}
	few := dense.New(min(len(counted), clusteredRows), points.Cols)
	for i := range few.Rows {
		copy(few.Row(i), points.Row(counted[mixture.SpreadOut(i, few.Rows, len(counted))]))
	}
	path := slices.Repeat([]int{regimes.Unknown}, points.Rows)
	if few.Rows > 0 {
		nearest := mixture.Nearest(points, mixture.Centres(few, n, random))
		for _, t := range counted {
			path[t] = nearest[t]
		}
	}
	return path
}

// agree makes a path keep the labels. If it may, it first renumbers the regimes, the best matches first.
func agree(path, labels []int, n int, renumber bool) {
	overlap, renamed := dense.New(n, n), make([]int, n)
	for t, label := range labels {
		if label != regimes.Unknown && path[t] != regimes.Unknown {
			overlap.Row(path[t])[label]++
		}
	}
	for range n {
		best := floats.MaxIdx(overlap.Data)
		renamed[best/n] = best % n
		for i := range n {
			overlap.Row(best / n)[i], overlap.Row(i)[best%n] = -1, -1
		}
	}
	for t, label := range labels {
		if label != regimes.Unknown {
			path[t] = label
		} else if renumber && path[t] != regimes.Unknown {
			path[t] = renamed[path[t]]
		}
	}
}
