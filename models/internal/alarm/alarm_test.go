package alarm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func sample(random *rand.Rand, rows int) *Calibration {
	scores := make([]float64, rows)
	for i := range scores {
		scores[i] = random.ExpFloat64()
	}
	return Calibrate(leastLag, scores, make([]float64, rows))
}

func TestMeanRateOfExponentialScores(t *testing.T) {
	const samples = 2000
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		rows int
		rate float64
	}{{20, 0.01}, {200, 0.002}, {200, 0.05}, {500, 0.2}} {
		mean := 0.0
		for range samples {
			mean += math.Exp(-sample(random, c.rows).Threshold(c.rate)) / samples
		}
		expect.Between(t, fmt.Sprint("the rate, over that of ", c), mean/c.rate, 0.85, 1.15)
	}
}

func TestOneHugeScoreMovesTheThresholdLittle(t *testing.T) {
	c := sample(rand.New(rand.NewPCG(3, 4)), 500)
	before := c.Threshold(0.001)
	c.Scores[len(c.Scores)-1] = 1e9
	expect.Between(t, "the threshold's growth", c.Threshold(0.001)/before, 1, 1.25)
}

func TestEpisodes(t *testing.T) {
	tracker := Tracker{Sequence: "a", Pause: 2}
	var got []Episode
	for step, strength := range []float64{0, 2, 1, 3, 0, 0, 1.5} {
		got = append(got, tracker.Step(step, strength, func() string { return fmt.Sprint(step) })...)
	}
	got = slices.Concat(got, tracker.Step(9, 4, func() string { return "9" }), tracker.End(), tracker.End())
	if want := []Episode{{"a", "1", "3", 3, 2, 3}, {"a", "6", "6", 1, 1, 1.5}, {"a", "9", "9", 1, 1, 4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
