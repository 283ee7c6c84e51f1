package folds

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
)

// Sequences that stand together in a file are often related: the days of one spell of weather, or views of one subject.
// With relatives on both sides of a fold, validation rewards a fit for recognising them, and its intervals are too narrow for
// strangers. So a fold is made of long runs of sequences, which are cut where the two sides have least in common.

// Relatives are sought among so many rows, or fewer if they would have more cells.
const comparedRows, comparedCells = 4096, 1 << 19

// longRuns cuts sequences with so many labels each into about so many runs, or leaves
// them single if that gives too few. It returns each sequence's run, and each run's labels.
func longRuns(b *field.Batch, sizes []int, runs, fewest int) (runOf, totals []int) {
	runOf, totals = cutRuns(sizes, ties(b, runs), runs)
	if len(slices.DeleteFunc(slices.Clone(totals), func(total int) bool { return total == 0 })) < fewest {
		return sequence.Indices(len(sizes)), sizes
	}
	return runOf, totals
}

// shortRuns ends a run before it has over so many labels.
func shortRuns(sizes []int, most int) (runOf, totals []int) {
	runOf, totals = make([]int, len(sizes)), []int{0}
	for i, size := range sizes {
		if total := totals[len(totals)-1]; total > 0 && total+size > most {
			totals = append(totals, 0)
		}
		runOf[i] = len(totals) - 1
		totals[runOf[i]] += size
	}
	return runOf, totals
}

// cutRuns ends each run at the weakest tie that leaves it a half to one and a half of its share, or
// else as soon as it has more.
func cutRuns(sizes, ties []int, runs int) (runOf, totals []int) {
	share := 0.0
	for _, size := range sizes {
		share += float64(size) / float64(runs)
	}
	for start := 0; start < len(sizes); start = len(runOf) {
		end, kept := 0, 0
		for next, total := start, 0; next < len(sizes); {
			total, next = total+sizes[next], next+1
			if float64(total) > 1.5*share && float64(kept) >= share/2 {
				break
			}
			nearer := math.Abs(float64(total)-share) < math.Abs(float64(kept)-share)
			if float64(kept) < share/2 || ties[next] < ties[end] || ties[next] == ties[end] && nearer {
				end, kept = next, total
			}
		}
		runOf, totals = append(runOf, slices.Repeat([]int{len(totals)}, end-start)...), append(totals, kept)
	}
	return runOf, totals
}

// ties counts, for the boundary before each sequence and for the end, the sampled rows that it parts from their
// likest row. That is the nearest in its features, of the other sequences' rows within the length of a run.
func ties(b *field.Batch, runs int) []int {
	width, count := b.Features(), min(b.Rows(), comparedRows, max(comparedCells/b.Features(), 1))
	rows, owners, squares := make([][]float64, count), make([]int, count), make([]float64, count)
	for i := range rows {
		row := i * b.Rows() / count
		next, _ := slices.BinarySearch(b.Starts, row+1)
		rows[i], owners[i] = b.X.Data()[row*width:][:width], next-1
		squares[i] = floats.Dot(rows[i], rows[i])
	}
	parted := make([]int, len(b.Starts))
	for i, row := range rows {
		likest, least := owners[i], math.Inf(1)
		for j := max(i-count/runs, 0); j <= min(i+count/runs, count-1); j++ {
			if distance := squares[j] - 2*floats.Dot(row, rows[j]); distance < least && owners[j] != owners[i] {
				likest, least = owners[j], distance
			}
		}
		parted[min(likest, owners[i])+1]++
		parted[max(likest, owners[i])+1]--
	}
	for i := 1; i < len(parted); i++ {
		parted[i] += parted[i-1]
	}
	return parted
}
