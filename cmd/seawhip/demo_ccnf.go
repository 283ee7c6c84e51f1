package main

import (
	"context"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf"
)

// turnout hides a share of the counties' labels at a time, trains without them, and predicts them given the rest.
func (cmd demo) turnout(ctx context.Context, m *meter) (outcomes, error) {
	table, err := dataset.ReadFile(cmd.path("turnout_1980.csv"), nil)
	if err != nil {
		return nil, err
	}
	borders, err := ccnf.ParseEdges("file:" + cmd.path("turnout_1980_edges.csv"))
	if err != nil {
		return nil, err
	}
	model := ccnfFlags{Target: []string{"turnout"}, Node: "fips", Similarity: []ccnf.Edges{borders}}
	config := model.config(fitFlags{Seed: cmd.Seed, Quick: true}, m)
	evaluation, err := ccnf.CrossValidateTable(ctx, table, model.columns(), config, ccnf.CrossValidateOptions{})
	if err != nil {
		return nil, err
	}
	o := outcome{Task: "county turnout", Model: "CCNF", Baseline: "ridge regression", plot: "turnout.png"}
	for _, score := range evaluation.Scores {
		switch score.Method {
		case "ccnf":
			o.RMSE = score.RMSE
		case "ridge":
			o.BaselineRMSE = score.RMSE
		}
	}
	view := ccnfView{title: "Turnout in 1980, each county predicted with its own label hidden", table: table, columns: model.columns(), level: 0.9}
	o.figure, err = view.scoresFigure(evaluation)
	return outcomes{o}, err
}
