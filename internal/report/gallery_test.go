package report

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

var galleryDir = flag.String("gallery", "", "keep the test's figures in this `folder`, to look at")

// timeline has sequences of equal length, a row an hour.
func timeline(sequences, length int) Timeline {
	t := Timeline{Label: "time", Dates: true}
	start := time.Date(2021, 3, 1, 0, 0, 0, 0, time.UTC).Unix()
	for s := range sequences {
		sequence := Sequence{Name: fmt.Sprint("run ", s+1)}
		for i := range length {
			sequence.Rows = append(sequence.Rows, len(t.Times))
			t.Times = append(t.Times, float64(start+int64(i)*hour))
		}
		t.Sequences = append(t.Sequences, sequence)
	}
	return t
}

// waves returns noisy sines. Rows for which hidden is true have no observation.
func waves(count, rows int, hidden func(row int) bool) []Channel {
	rng := rand.New(rand.NewPCG(1, 2))
	channels := make([]Channel, count)
	for j := range channels {
		c := Channel{Name: fmt.Sprint("sensor ", j+1)}
		in := Interval{Level: 0.9}
		for i := range rows {
			mean := float64(j+1) * (math.Sin(float64(i)/7+float64(j)) + math.Sin(9*float64(i)/float64(rows)))
			sd := 0.2 * float64(j+1)
			observed := mean + sd*rng.NormFloat64()
			if hidden != nil && hidden(i) {
				observed, sd = math.NaN(), 2*sd
			}
			c.Observed, c.Mean = append(c.Observed, observed), append(c.Mean, mean)
			in.Lo, in.Hi = append(in.Lo, mean-1.64*sd), append(in.Hi, mean+1.64*sd)
		}
		c.Intervals = []Interval{in}
		channels[j] = c
	}
	return channels
}

func fans(count, past, future int) []Channel {
	channels := waves(count, past+future, func(row int) bool { return row >= past })
	for _, c := range channels {
		for _, values := range [][]float64{c.Mean, c.Intervals[0].Lo, c.Intervals[0].Hi} {
			copy(values, slices.Repeat([]float64{math.NaN()}, past))
		}
	}
	return channels
}

func plane(sequences, side int, grid bool) Places {
	rng := rand.New(rand.NewPCG(3, 4))
	p := Places{XLabel: "east", YLabel: "north", Grid: grid, Sequences: timeline(sequences, side*side).Sequences}
	for i := range sequences * side * side {
		x, y := float64(i%side), float64(i/side%side)
		if !grid {
			x, y = 2*(x+rng.Float64()), y+rng.Float64()
		}
		p.X, p.Y = append(p.X, x), append(p.Y, y)
	}
	return p
}

func faults(channels, rows int) (scores, shares []Curve) {
	total := make([]float64, rows)
	for j, c := range waves(channels, rows, nil) {
		share := difference(c.Observed, c.Mean)
		for i := range share {
			share[i] = math.Pow(share[i]/(0.2*float64(j+1)), 2) / 2
			if j == 2 && i > rows/2 && i < rows/2+rows/50 {
				share[i] *= 3000
			}
			total[i] += share[i]
		}
		shares = append(shares, Curve{c.Name, share})
	}
	return []Curve{{"surprise", total}, {"novelty", shares[0].Values}}, shares
}

// gallery has every kind of figure, at ordinary and at extreme sizes.
func gallery() map[string]func() *Figure {
	const long = 100_000
	gap := func(row int) bool { return row%150 > 125 }
	var descent []float64
	for i := range 300 {
		descent = append(descent, 1+100/float64(1+i*i)+math.Exp(-float64(i)/60))
	}
	score := func(channels, rows int) *Figure {
		scores, shares := faults(channels, rows)
		return Monitor("Scores", timeline(1, rows), Monitoring{Scores: scores, Shares: shares})
	}
	return map[string]func() *Figure{
		"training": func() *Figure { return Training("Training", "cost", []Curve{{"y", descent}}) },
		"chains": func() *Figure {
			f := Predictions("Predictions", timeline(100, 24), waves(1, 2400, nil))
			f.Compare([]string{"CCNF", "no edges", "ridge"}, []Curve{{"RMSE", []float64{0.3, 0.4, 0.7}}, {"log-likelihood", []float64{0.2, -0.5, -1}}})
			return f
		},
		"long": func() *Figure {
			return Smoothed("Smoothed", timeline(1, long), waves(2, long, func(row int) bool { return row/30 == 999 }))
		},
		"gaps":     func() *Figure { return Smoothed("Smoothed", timeline(1, 400), waves(2, 400, gap)) },
		"wide":     func() *Figure { return Smoothed("Smoothed", timeline(1, 200), waves(50, 200, gap)) },
		"forecast": func() *Figure { return Forecast("Forecast", timeline(1, 550), fans(6, 500, 50)) },
		"grids":    func() *Figure { return Maps("Maps", plane(9, 9, true), waves(1, 9*81, nil)) },
		"nodes":    func() *Figure { return Maps("Maps", plane(1, 50, false), waves(1, 2500, nil)) },
		"scores":   func() *Figure { return score(5, 800) },
		"panel":    func() *Figure { return Smoothed("Smoothed", timeline(3, 200), waves(2, 600, gap)) },
		"alarms": func() *Figure {
			m := Monitoring{Channels: waves(1, 600, nil), Strength: slices.Repeat([]float64{0.2, 0.5}, 300)}
			m.Scores, _ = faults(3, 600)
			m.Channels[0].Observed[50], m.Strength[50] = 1e6, 1e5
			return Monitor("Alarms", timeline(6, 100), m)
		},
		"backtest": func() *Figure {
			c := waves(1, 200, nil)[0]
			var all []Fan
			for from := 120; from <= 180; from += 10 {
				in := c.Intervals[0]
				all = append(all, Fan{Origin: from, Mean: c.Mean[from:][:20], Interval: Interval{0.9, in.Lo[from:][:20], in.Hi[from:][:20]}})
			}
			f := Backtest("Backtest", timeline(1, 200), []Channel{{Name: c.Name, Observed: c.Observed}}, all)
			f.ByLead("MASE", []Curve{{"forecast", []float64{0.5, 0.7}}, {"naive", []float64{1, 1.4}}}, []float64{0.9, 0.85}, 0.9)
			return f
		},
		"scores-wide": func() *Figure { return score(50, long/10) },
	}
}
