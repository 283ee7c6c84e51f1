package folds

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/fieldtest"
	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestFoldsAreEven(t *testing.T) {
	sizes, loads := append(sequence.Indices(40), 100), make([]int, 5)
	foldOf := Deal(sizes, 5, rand.New(rand.NewPCG(1, 1)))
	for i, fold := range foldOf[1:] {
		loads[fold] += sizes[i+1]
	}
	if slices.Max(loads)-slices.Min(loads) > 2 || foldOf[0] != None {
		t.Errorf("the folds have %v labels", loads)
	}
}

func TestRunsKeepRelatedSequencesTogether(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var sequences []sequence.Sequence
	var subjectOf []int
	for subject := range 30 {
		looks := fieldtest.RandomMatrix(rng, 10, 6)
		for range 3 + subject%5 {
			x := fieldtest.RandomMatrix(rng, 10, 6)
			x.Scale(0.3, x)
			x.Add(x, looks)
			sequences, subjectOf = append(sequences, sequence.Sequence{X: x}), append(subjectOf, subject)
		}
	}
	b := expect.Must(field.NewBatch(sequences, 0, edges.Types{}, false))(t)
	runOf, totals := longRuns(b, slices.Repeat([]int{10}, len(sequences)), 15, 5)
	for i := 1; i < len(runOf); i++ {
		if subjectOf[i] == subjectOf[i-1] && runOf[i] != runOf[i-1] {
			t.Errorf("subject %d is in two runs", subjectOf[i])
		}
	}
	expect.Between(t, "runs", float64(len(totals)), 12, 18)
}

func TestTinySequencesStillFillEveryFold(t *testing.T) {
	sizes, rng := []int{30, 30, 1, 1, 30}, rand.New(rand.NewPCG(1, 1))
	var sequences []sequence.Sequence
	for _, size := range sizes {
		sequences = append(sequences, sequence.Sequence{X: fieldtest.RandomMatrix(rng, size, 1)})
	}
	if _, totals := longRuns(expect.Must(field.NewBatch(sequences, 0, edges.Types{}, false))(t), sizes, 15, 5); !slices.Equal(totals, sizes) {
		t.Errorf("the runs have %v labels", totals)
	}
}
