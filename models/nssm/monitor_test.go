package nssm_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/expect"
	"github.com/seawhip/seawhip/models/nssm"
)

func TestAlarms(t *testing.T) {
	const rate, trained, shift, spike = 0.01, 1200, 1500, 1400
	y := seasonal(9000, 1)
	model, _, err := nssm.Fit(t.Context(), []nssm.Sequence{single(y[:trained])}, brief)
	expect.NoError(t, err)
	alarms := func(y []float64) (raised []float64) {
		filter := expect.Must(model.NewAlarmFilter(rate))(t)
		for _, v := range y {
			raised = append(raised, min(math.Ceil(max(expect.Must(filter.Observe([]float64{v}, nil))(t).Strength-1, 0)), 1))
		}
		return raised
	}
	share := func(raised []float64) (mean float64) {
		for _, v := range raised {
			mean += v / float64(len(raised))
		}
		return mean
	}
	expect.Between(t, "the share of normal steps", share(alarms(y)[trained:]), rate/3, 2*rate)

	faulty := slices.Clone(y[:shift+100])
	faulty[spike] += 7
	for s := shift; s < len(faulty); s++ {
		faulty[s] += 7
	}
	for s := 1300; s < 1350; s++ {
		faulty[s] = math.NaN()
	}
	raised := alarms(faulty)
	expect.Between(t, "the share at the start", share(raised[:30]), 0, 0.05)
	expect.Between(t, "the share in and after a gap", share(raised[1300:1360]), 0, 0)
	expect.Between(t, "the alarm at a spike", raised[spike], 1, 1)
	expect.Between(t, "the share after a spike", share(raised[spike+1:spike+50]), 0, 0.05)
	expect.Between(t, "the share once the filter has followed a shift", share(raised[shift+4:shift+12]), 1, 1)

	_, err = model.NewAlarmFilter(0.5)
	expect.Error(t, err, "below 0.5")
}

// A trickle gives a few lines at each read, as a pipe does.
type trickle struct {
	lines  []string
	random *rand.Rand
}

func (r *trickle) Read(p []byte) (int, error) {
	if len(r.lines) == 0 {
		return 0, io.EOF
	}
	n := min(1+r.random.IntN(2)*r.random.IntN(6), len(r.lines))
	text := strings.Join(r.lines[:n], "")
	r.lines = r.lines[n:]
	return copy(p, text), nil
}

func follow(t *testing.T, model *nssm.Model, text string, options nssm.ScoreOptions) (rows string, episodes []nssm.Episode, err error) {
	t.Helper()
	pipe := &trickle{slices.Collect(strings.Lines(text)), rand.New(rand.NewPCG(1, 2))}
	for scored, err := range model.Follow(t.Context(), dataset.Follow(pipe, "pipe", nil), options) {
		if err != nil {
			return rows, episodes, err
		}
		if episodes = append(episodes, scored.Episodes...); scored.Scores != nil {
			_, body, _ := strings.Cut(csvOf(t, scored.Scores), "\n")
			rows += body
		}
	}
	return rows, episodes, nil
}

func TestFollowGivesTheScoresOfTheWholeTable(t *testing.T) {
	a, b := seasonal(100, 1), seasonal(90, 2)
	for i := range b {
		b[i] *= 50
	}
	a[30], a[31], b[50], a[60] = math.NaN(), math.NaN(), math.NaN(), 150
	lines := func(header string, row func(i int, y float64) string) string {
		for i, y := range a {
			header += row(i, y)
		}
		return strings.ReplaceAll(header, "NaN", "")
	}
	panel := monthly([]string{"a", "b"}, a, b)
	for name, c := range map[string]struct {
		text    string
		columns nssm.Columns
	}{
		"a panel of months": {panel, shops},
		"empty rows":        {lines("y,z\n", func(_ int, y float64) string { return fmt.Sprintf("%.2f,%.2f\n", y, math.Mod(y, 1)) }), nssm.Columns{}},
		"missing inputs": {
			lines("t,u,y\n", func(i int, y float64) string { return fmt.Sprintf("%d,%.2f,%.2f\n", 5*i, a[(i+20)%100], y) }),
			nssm.Columns{Time: "t", Inputs: []string{"u"}},
		},
		"two rows to a step": {
			lines("t,y\n", func(i int, y float64) string { return fmt.Sprintf("%d,%.2f\n", i+1, y) }) + "101,100\n",
			nssm.Columns{Time: "t", Step: dataset.Step{Number: 2}},
		},
		"rows moved to a step": {
			lines("t,y\n", func(i int, y float64) string {
				return fmt.Sprintf("2020-01-01 %02d:%02d:%02d,%.2f\n2020-01-01 %02[1]d:%02[2]d:25,%.0[4]f\n", i/60, i%60, i*7%20, y)
			}),
			nssm.Columns{Time: "t", Step: dataset.Step{Seconds: 60}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			table, options := tableOf(t, c.text), nssm.ScoreOptions{Shares: true, Alarms: 0.01, Strength: true}
			model, _, err := nssm.FitTable(t.Context(), table, c.columns, brief)
			expect.NoError(t, err)
			whole := expect.Must(model.Monitor(t.Context(), table, options))(t)
			_, want, _ := strings.Cut(csvOf(t, whole.Scores), "\n")
			got, episodes, err := follow(t, model, c.text, options)
			expect.NoError(t, err)
			slices.SortStableFunc(episodes, func(a, b nssm.Episode) int { return strings.Compare(a.Sequence, b.Sequence) })
			if got != want || len(episodes) == 0 || !slices.Equal(episodes, whole.Episodes) {
				t.Errorf("got\n%.900s%v\nwant\n%.900s%v", got, episodes, want, whole.Episodes)
			}
			if c.text != panel {
				return
			}
			for row, message := range map[string]string{"a,1950-02-01,1\n": "arrive in order", "a,1970-01-01,oops\n": "oops"} {
				got, _, err = follow(t, model, panel+row+"a,1971-01-01,1\n", options)
				if expect.Error(t, err, "line 189", message); got != want {
					t.Errorf("rows before %q were lost", row)
				}
			}
		})
	}
}
