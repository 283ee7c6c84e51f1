package main

import "testing"

func TestLearnsTheWave(t *testing.T) {
	before, after, err := train()
	if err != nil {
		t.Fatal(err)
	}
	if before < 0.1 || after > 1e-3 {
		t.Errorf("the mean squared error went from %g to %g", before, after)
	}
}
