package npy

import (
	"bytes"
	"math"
	"slices"
	"testing"

	oracle "codeberg.org/sbinet/npyio/npy"
)

func TestAgreesWithAnotherLibrary(t *testing.T) {
	values := make([]float64, 9*blockElements+5)
	for i := range values {
		values[i] = math.Sin(float64(i))
	}
	var ours, theirs bytes.Buffer
	if err := Write(&ours, values, []int{len(values)}); err != nil || (ours.Len()-8*len(values))%64 != 0 {
		t.Fatalf("%d bytes: %v", ours.Len(), err)
	}
	var back []float64
	if err := oracle.Read(&ours, &back); err != nil || !slices.Equal(back, values) {
		t.Errorf("the library read other values: %v", err)
	}
	if err := oracle.Write(&theirs, values); err != nil {
		t.Fatal(err)
	}
	h, err := ReadHeader(&theirs)
	if err != nil {
		t.Fatal(err)
	}
	if back, err := Read[float64](&theirs, h); err != nil || !slices.Equal(back, values) {
		t.Errorf("we read other values: %v", err)
	}
}

func TestHalfFloats(t *testing.T) {
	for bits, want := range map[uint16]float64{0: 0, 1: 0x1p-24, 0x0400: 0x1p-14, 0xc100: -2.5, 0x7bff: 65504, 0xfc00: math.Inf(-1)} {
		if got := HalfFloat(bits); got != want {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
	}
	if got := HalfFloat(0x7e00); !math.IsNaN(got) {
		t.Errorf("NaN is %v", got)
	}
}
