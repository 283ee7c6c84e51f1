package infer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A summariser describes one quantity after another, by the diagnostics of Vehtari, Gelman,
// Simpson, Carpenter and Bürkner (2021). Its draws are by chain, end to end.
type summariser struct {
	chains, draws int
	level         float64
	scores        []float64 // the normal score of each rank
	ranked        []rankedDraw
	work          []float64
}

type rankedDraw struct {
	value float64
	at    int
}

func newSummariser(chains, draws int, level float64) *summariser {
	n := chains * draws
	s := &summariser{chains: chains, draws: draws, level: level, scores: make([]float64, n), ranked: make([]rankedDraw, n), work: make([]float64, n)}
	for i := range s.scores {
		s.scores[i] = distuv.UnitNormal.Quantile((float64(i) + 0.625) / (float64(n) + 0.25))
	}
	return s
}

func (s *summariser) summarise(name string, values []float64) Summary {
	for i, v := range values {
		s.ranked[i] = rankedDraw{v, i}
	}
	slices.SortFunc(s.ranked, func(a, b rankedDraw) int { return cmp.Compare(a.value, b.value) })
	nan := math.NaN()
	row := Summary{Name: name, Lo: s.quantile(0.5 - s.level/2), Median: s.quantile(0.5), Hi: s.quantile(0.5 + s.level/2), RHat: nan, ESS: nan, TailESS: nan}
	if row.Mean = row.Median; s.quantile(0) == s.quantile(1) {
		return row
	}
	row.Mean, row.SD = stat.MeanStdDev(values, nil)
	copy(s.work, values)
	_, size := s.mixing(true)
	row.MeanError = row.SD / math.Sqrt(size)

	for _, cut := range []float64{s.quantile(0.05), s.quantile(0.95)} {
		for i, v := range values {
			if s.work[i] = 0; v <= cut {
				s.work[i] = 1
			}
		}
		if _, size := s.mixing(true); !math.IsNaN(size) && !(size > row.TailESS) {
			row.TailESS = size
		}
	}
	s.score(s.ranked)
	row.RHat, row.ESS = s.mixing(true)
	folded := s.folded(row.Median)
	s.score(folded)
	if rHat, _ := s.mixing(false); rHat > row.RHat {
		row.RHat = rHat
	}
	row.Note = doubt(row, s.chains, tailIndex(folded))
	return row
}

func (s *summariser) quantile(p float64) float64 {
	at, share := math.Modf(p * float64(len(s.ranked)-1))
	low, high := s.ranked[int(at)].value, s.ranked[min(int(at)+1, len(s.ranked)-1)].value
	return low + share*(high-low)
}

// folded returns the draws' distances from the median, in order.
func (s *summariser) folded(median float64) []rankedDraw {
	folded, above := make([]rankedDraw, 0, len(s.ranked)), len(s.ranked)/2
	for below := above - 1; len(folded) < len(s.ranked); {
		next := above
		if above == len(s.ranked) || below >= 0 && median-s.ranked[below].value < s.ranked[above].value-median {
			next = below
			below--
		} else {
			above++
		}
		folded = append(folded, rankedDraw{math.Abs(s.ranked[next].value - median), s.ranked[next].at})
	}
	return folded
}

// tailIndex is Hill's estimate of k from distances in order, where a tail falls as x^(−1/k).
// From ½ on there is no variance, and from 1 on no mean.
func tailIndex(folded []rankedDraw) (k float64) {
	count := min(int(3*math.Sqrt(float64(len(folded)))), len(folded)/5)
	cut := folded[len(folded)-count-1].value
	for _, draw := range folded[len(folded)-count:] {
		k += math.Log(draw.value/cut) / float64(count)
	}
	if cut == 0 { // a rare event, and no tail
		return 0
	}
	return k
}

// score fills work with normal scores. Equal draws share their middle rank.
func (s *summariser) score(ranked []rankedDraw) {
	for from, to := 0, 0; from < len(ranked); from = to {
		for to < len(ranked) && ranked[to].value == ranked[from].value {
			to++
		}
		for _, draw := range ranked[from:to] {
			s.work[draw.at] = (s.scores[(from+to-1)/2] + s.scores[(from+to)/2]) / 2
		}
	}
}

// mixing returns R̂ for the halves of the chains in work, which it changes, and if asked their
// effective size, by Geyer's initial monotone sequence.
func (s *summariser) mixing(withSize bool) (rHat, size float64) {
	n := s.draws / 2
	if n < 2 {
		return math.NaN(), math.NaN()
	}
	var halves [][]float64
	var means []float64
	for chain := range slices.Chunk(s.work, s.draws) {
		for _, half := range [][]float64{chain[:n], chain[s.draws-n:]} {
			mean := floats.Sum(half) / float64(n)
			floats.AddConst(-mean, half)
			halves, means = append(halves, half), append(means, mean)
		}
	}
	total := float64(n * len(halves))
	covariance := func(lag int) (sum float64) {
		for _, half := range halves {
			sum += floats.Dot(half[lag:], half[:n-lag])
		}
		return sum / total
	}
	within := covariance(0) * float64(n) / float64(n-1)
	pooled := covariance(0) + stat.Variance(means, nil)
	if rHat = math.Sqrt(pooled / within); !withSize || pooled == 0 {
		return rHat, math.NaN()
	}
	correlation := func(lag int) float64 { return 1 - (within-covariance(lag))/pooled }
	pair := 1 + correlation(1)
	time := 2*pair - 1
	for lag := 2; lag+1 < n; lag += 2 {
		even := correlation(lag)
		if pair = min(pair, even+correlation(lag+1)); !(pair > 0) {
			time += max(even, 0)
			break
		}
		time += 2 * pair
	}
	return rHat, total / max(time, 1/math.Log10(total))
}
