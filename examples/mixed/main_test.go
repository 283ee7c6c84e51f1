package main

import (
	"math"
	"testing"
)

func TestBothMethodsFindTheTruth(t *testing.T) {
	m, err := read("seedlings.csv")
	if err != nil {
		t.Fatal(err)
	}
	fit, posterior, err := m.estimate(t.Context())
	if err != nil || len(fit.Warnings)+len(posterior.Warnings) > 0 {
		t.Fatal(err, fit, posterior)
	}
	for i, truth := range []float64{40, 12, 5, 2, 0.4, 3} {
		e, s := fit.Estimates[i], posterior.Summaries[i]
		if !(math.Abs(e.Value-truth) < 3*e.StdErr && math.Abs(s.Mean-e.Value) < e.StdErr) {
			t.Errorf("the truth is %v, the estimate %+v and the posterior %+v", truth, e, s)
		}
	}
}
