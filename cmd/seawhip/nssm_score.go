package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
	"github.com/seawhip/seawhip/models/nssm"
)

type nssmScore struct {
	nssmQuery
	Data     string    `arg:"" name:"DATA" optional:"" help:"The table: text, Excel, Parquet or NumPy, or - for standard input, which --follow reads by default."`
	Shares   bool      `help:"Add each output's share of both scores: NAME_surprise and NAME_novelty."`
	Alarms   alarmRate `placeholder:"RATE" help:"Add alarm, 0 or 1, set so that this share of normal rows raises one, such as 0.001. List the episodes."`
	Strength bool      `help:"With --alarms, add alarm_strength, which is above 1 for an alarm."`
	Follow   bool      `help:"Print each row of a pipe as it arrives, in constant memory."`
}

func (nssmScore) Help() string {
	return explain("Both scores are negative log densities. Surprise is given the rows before, and shows sudden change. "+
		"Novelty is under the model's long-run distribution, and shows lasting change. "+
		"An alarm is a row far from its forecast, whether that was made one step earlier or many.",
		writeSamples, trainCarbon, "seawhip nssm score co2.npz samples/co2.csv --alarms 0.005 -o scores.csv --plot scores.png")
}

func (cmd nssmScore) Validate() error {
	switch {
	case cmd.Data == "" && !cmd.Follow:
		return usagef(`expected "<DATA>"`)
	case cmd.Strength && cmd.Alarms == 0:
		return usagef("--strength needs --alarms RATE")
	case cmd.Follow && cmd.Plot != "":
		return usagef("--follow keeps no rows, so it cannot --plot them")
	}
	return nil
}

func (cmd nssmScore) Run(ctx context.Context, c *console) error {
	options := nssm.ScoreOptions{Shares: cmd.Shares, Alarms: float64(cmd.Alarms), Strength: cmd.Strength}
	if cmd.Follow {
		return cmd.follow(ctx, c, options)
	}
	view, err := cmd.open(c, cmd.Data)
	if err != nil {
		return err
	}
	options.Strength = cmd.Alarms != 0 // which the plot shows
	scored, err := view.model.Monitor(ctx, view.table, options)
	if err != nil {
		return err
	}
	c.note(scored.Scores.Notes()...)
	printed := scored.Scores
	if options.Strength && !cmd.Strength {
		if printed, err = dataset.New(slices.DeleteFunc(printed.Columns(), func(c *dataset.Column) bool { return c.Name() == strengthColumn })...); err != nil {
			return err
		}
	}
	if err := c.writeTable(cmd.Output, printed); err != nil {
		return err
	}
	if err := c.writePlot(cmd.Plot, func() (*report.Figure, error) { return view.scoresFigure(scored.Scores, options) }); err != nil {
		return err
	}
	if cmd.Alarms == 0 {
		return c.finish(rowCount{printed.Len()})
	}
	summary := alarmSummary{Rows: printed.Len(), Rate: options.Alarms, Episodes: append([]nssm.Episode{}, scored.Episodes...)}
	summary.count(scored.Episodes)
	return c.finish(summary)
}

const strengthColumn = "alarm_strength"

// An alarmSummary ends a run with --alarms. Under --follow its episodes have been listed already.
type alarmSummary struct {
	Rows         int            `json:"rows"`
	Rate         float64        `json:"rate"`
	Alarms       int            `json:"alarms"`
	EpisodeCount int            `json:"episode_count"`
	Episodes     []nssm.Episode `json:"episodes,omitzero"`
}

func (s *alarmSummary) count(episodes []nssm.Episode) {
	for _, e := range episodes {
		s.Alarms, s.EpisodeCount = s.Alarms+e.Alarms, s.EpisodeCount+1
	}
}

// String lists the episodes with the most alarms, in their order.
func (s alarmSummary) String() string {
	const most = 50
	lines := []string{fmt.Sprintf("%d alarm(s) in %d episode(s). If all %d rows were normal, about %.1f would raise one.", s.Alarms, s.EpisodeCount, s.Rows, s.Rate*float64(s.Rows))}
	weight := func(e nssm.Episode) float64 { return float64(e.Alarms) * e.Peak }
	var weights []float64
	for _, e := range s.Episodes {
		weights = append(weights, weight(e))
	}
	slices.Sort(weights)
	for _, e := range s.Episodes {
		if weight(e) >= weights[max(len(weights)-most, 0)] && len(lines) <= most {
			lines = append(lines, "  "+e.String())
		}
	}
	if len(s.Episodes) > most {
		lines = append(lines, fmt.Sprintf("  and %d lesser ones, which --json lists too", len(s.Episodes)-most))
	}
	return strings.Join(lines, "\n")
}

func (v nssmView) scoresFigure(results *dataset.Table, options nssm.ScoreOptions) (*report.Figure, error) {
	names := []string{"surprise", "novelty"}
	if options.Strength {
		names = append(names, strengthColumn)
	}
	line, m, err := v.monitoring(results, names...)
	if err != nil {
		return nil, err
	}
	if options.Strength {
		m.Scores, m.Strength = m.Scores[:2], m.Scores[2].Values
	}
	if options.Shares {
		if m.Shares, err = curves(results, v.outputs, "_surprise"); err != nil {
			return nil, err
		}
	}
	return report.Monitor("Surprise and novelty in "+v.source, line, m), nil
}

// An alarmRate is the share of normal rows that raise an alarm, or zero if its flag was not given.
type alarmRate float64

func (r *alarmRate) UnmarshalText(text []byte) error {
	var p level
	if p.UnmarshalText(text) != nil || p >= 0.5 {
		return fmt.Errorf("expected a share of the rows above 0 and below 0.5, such as 0.001, got %q", text)
	}
	*r = alarmRate(p)
	return nil
}
