package fit

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestFingerprint(t *testing.T) {
	sum := func(add func(*Fingerprint)) string {
		var f Fingerprint
		add(&f)
		return f.Sum()
	}
	long, weights := make([]float64, 5000), []float64{1, 2, 3, 4, 5, 6}
	seen := map[string]int{}
	for i, add := range []func(*Fingerprint){
		func(*Fingerprint) {},
		func(f *Fingerprint) { f.Text("ab"); f.Text("c") },
		func(f *Fingerprint) { f.Text("a"); f.Text("bc") },
		func(f *Fingerprint) { f.Ints([]int{0}) },
		func(f *Fingerprint) { f.Floats([]float64{0}) },
		func(f *Fingerprint) { f.Floats(append([]float64{0}, long...)) },
		func(f *Fingerprint) { f.Floats(append([]float64{1}, long...)) },
		func(f *Fingerprint) { f.Matrix(mat.NewDense(2, 3, weights)) },
		func(f *Fingerprint) { f.Matrix(mat.NewDense(3, 2, weights)) },
		func(f *Fingerprint) { f.Matrix((*mat.Dense)(nil)) },
		func(f *Fingerprint) { _ = f.JSON(Identity{Version: 1}) },
	} {
		if j, ok := seen[sum(add)]; ok {
			t.Errorf("cases %d and %d have one fingerprint", j, i)
		}
		seen[sum(add)] = i
	}
	if sum(func(f *Fingerprint) { f.Floats([]float64{math.NaN()}) }) != sum(func(f *Fingerprint) { f.Floats([]float64{math.Copysign(math.NaN(), -1)}) }) {
		t.Error("two missing values differ")
	}
}
