package main

import "testing"

// The labels have a standard deviation of 0.6, of which no feature explains 0.3.
func TestLearnsTheFunctionAndTheEdges(t *testing.T) {
	alone, given, err := run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if alone > 0.45 || given > 0.65*alone {
		t.Errorf("RMSE %v from the features, %v given every other label", alone, given)
	}
}
