package folds

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/models/ccnf/internal/sequence"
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
