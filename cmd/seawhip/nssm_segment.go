package main

import (
	"context"
	"strconv"

	"github.com/seawhip/seawhip/internal/report"
)

type nssmSegment struct {
	nssmQuery
	Data string `arg:"" name:"DATA" help:"The table: text, Excel, Parquet or NumPy, or - for standard input."`
}

func (nssmSegment) Help() string {
	return explain("The model must have been trained with --regimes. "+segmentHelp, writeSamples,
		"seawhip nssm train samples/sunspots.csv --time year --regimes 2 --quick --iterations 100 -o sunspots.npz",
		"seawhip nssm segment sunspots.npz samples/sunspots.csv -o regimes.csv --plot regimes.png")
}

func (cmd nssmSegment) Run(ctx context.Context, c *console) error {
	view, err := cmd.open(c, cmd.Data)
	if err != nil {
		return err
	}
	results, err := view.model.SegmentTable(ctx, view.table)
	if err != nil {
		return err
	}
	return cmd.deliver(c, results, func() (*report.Figure, error) {
		var names []string
		for i := range view.model.Regimes() {
			names = append(names, strconv.Itoa(i+1))
		}
		return view.regimesFigure(results, names)
	})
}
