package nssm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A SequenceResult describes the training of one sequence's own model.
type SequenceResult struct {
	// Sequence is its name, or else its number from 1.
	Sequence string  `json:"sequence"`
	Result   *Result `json:"result"`
}

// summariseEach has the mean of the sequences' errors, the longest horizon and the commonest season.
func summariseEach(parts []*Model, results []*Result) *Result {
	all, n := &Result{Gradient: results[0].Gradient}, float64(len(results))
	seasons := map[int]int{}
	for i, r := range results {
		all.Each = append(all.Each, SequenceResult{cmp.Or(parts[i].key(), strconv.Itoa(i+1)), r})
		all.Status, all.Horizon, all.HeldOut = cmp.Or(all.Status, r.Status), max(all.Horizon, r.Horizon), all.HeldOut+r.HeldOut
		all.Error, all.LinearError, all.MeanError = all.Error+r.Error/n, all.LinearError+r.LinearError/n, all.MeanError+r.MeanError/n
		all.NaiveError, all.SeasonalNaiveError = all.NaiveError+r.NaiveError/n, all.SeasonalNaiveError+cmp.Or(r.SeasonalNaiveError, r.NaiveError)/n
		if seasons[r.Season]++; r.Season > 0 && (all.Season == 0 || seasons[r.Season] > seasons[all.Season]) {
			all.Season = r.Season
		}
	}
	if all.Season == 0 {
		all.SeasonalNaiveError = 0
	}
	return all
}

// listedSequences are named in the summary of a training.
const listedSequences = 12

// describeEach lists the first so many sequences, and as many notes.
func (r *Result) describeEach(most int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%v; a model for each of %d sequences. Forecast errors on held-out values, in standard deviations:\n", r.Status, len(r.Each))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  sequence\terror\tnaive\tseasonal naive\tleading fit")
	line := func(name string, r *Result, fit string) {
		seasonal := "-"
		if r.Season > 0 {
			seasonal = fmt.Sprintf("%.3f", r.SeasonalNaiveError)
		}
		fmt.Fprintf(table, "  %s\t%.3f\t%.3f\t%s\t%s\n", name, r.Error, r.NaiveError, seasonal, fit)
	}
	var notes []string
	for i, own := range r.Each {
		if i < most && len(own.Result.Candidates) > 0 {
			line(own.Sequence, own.Result, own.Result.Candidates[0].describe())
		}
		for _, note := range own.Result.Notes {
			notes = append(notes, own.Sequence+": "+note)
		}
	}
	line("mean of all", r, "")
	table.Flush() //nolint:errcheck // a strings.Builder cannot fail
	if len(r.Each) > most || len(notes) > most {
		notes = append(notes[:min(len(notes), most)], "Inspect the model for every sequence and all its notes.")
	}
	return strings.TrimRight(text.String()+strings.Join(slices.Concat(notes, r.Notes), "\n"), "\n")
}

func (m *Model) inspectEach() (each []*Inspection, training *Result) {
	var results []*Result
	for i, part := range m.parts {
		own := part.Inspect()
		own.Name = cmp.Or(part.key(), strconv.Itoa(i+1))
		results, own.Training = append(results, cmp.Or(own.Training, &Result{})), nil
		each = append(each, own)
	}
	return each, summariseEach(m.parts, results)
}
