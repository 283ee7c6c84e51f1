package infer

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/graph/internal/op"
)

// A Summary describes the draws of one number.
type Summary struct {
	Name     string
	Mean, SD float64
	// MeanError is the Monte Carlo standard error of the mean.
	MeanError float64
	// Lo and Hi bound the central interval that holds [SampleSettings.Level] of the draws.
	Lo, Median, Hi float64
	// RHat compares the halves of all the chains, by rank, and should be below 1.01. ESS and TailESS
	// are the numbers of independent draws that would tell as much of the centre, and of the 5% and
	// 95% quantiles. All three are NaN for a constant.
	RHat, ESS, TailESS float64
	// Note says why the row should not be trusted. It is usually empty.
	Note string
}

// Summaries print as a table.
type Summaries []Summary

func (rows Summaries) String() string {
	cells := [][]string{{"name", "mean", "mean error", "sd", "low", "median", "high", "R-hat", "ESS", "tail ESS"}}
	for _, r := range rows {
		digits := digitsFor(r.Mean, r.SD) - 1
		cells = append(cells, []string{
			r.Name, number(r.Mean, digits), number(r.MeanError, 2), number(r.SD, 3),
			number(r.Lo, digits), number(r.Median, digits), number(r.Hi, digits),
			strings.Replace(fmt.Sprintf("%.3f", r.RHat), "NaN", "-", 1), number(r.ESS, 1), number(r.TailESS, 1), r.Note,
		})
	}
	return tabulate(cells)
}

// A Posterior holds the draws of [Sample].
type Posterior struct {
	// Summaries has a row for each element of each free parameter, but for what the rest of a Cholesky factor decides.
	Summaries Summaries
	// Warnings say why the draws should not be trusted. A sound run has none.
	Warnings []string
	// Divergences counts the draws whose trajectories met a curvature that the step cannot follow.
	Divergences int
	// Gradients counts the evaluations of all the chains, with their warm-up.
	Gradients int

	graph     *graph.Graph
	objective *graph.Objective
	chains    []*chain
	draws     int // of each chain
	level     float64
}

func newPosterior(cost *graph.Node, objective *graph.Objective, chains []*chain, draws int, settings *SampleSettings) (*Posterior, error) {
	p := &Posterior{graph: cost.Graph(), objective: objective, chains: chains, draws: draws, level: settings.Level}
	objective.SetThreads(1)
	for _, param := range objective.Params() {
		rows, err := p.Of(param.Name(), p.graph.Param(param))
		if err != nil {
			return nil, fmt.Errorf("the draws of %q have run off, as they do if the posterior is improper: %w", param.Name(), err)
		}
		p.Summaries = appendListed(p.Summaries, param, rows)
	}
	p.judge(settings)
	return p, nil
}

// String returns the table of the parameters, and any warnings.
func (p *Posterior) String() string {
	return fmt.Sprintf("%v%d chains of %d draws, %d divergent; %.4g%% intervals\n%s",
		p.Summaries, len(p.chains), p.draws, p.Divergences, 100*p.level, warningLines(p.Warnings))
}

// Draws returns the value of any node of the graph at each draw, with the shape (chains, draws, …).
func (p *Posterior) Draws(n *graph.Node) (*graph.Array, error) {
	shape := append([]int{len(p.chains), p.draws}, n.Shape()...)
	if size := op.Product(shape[2:]); size > maxDrawn/(len(p.chains)*p.draws) {
		return nil, fmt.Errorf("draws of shape %v are past the limit of %d numbers", shape, maxDrawn)
	}
	values, dim := make([]float64, 0, op.Product(shape)), p.objective.Dim()
	for number, c := range p.chains {
		for i := range p.draws {
			value, err := p.objective.EvalAt(n, c.raw[i*dim:(i+1)*dim])
			if err != nil {
				return nil, fmt.Errorf("chain %d, draw %d: %w", number, i, err)
			}
			values = append(values, value.Data()...)
		}
	}
	return graph.NewArray(values, shape...), nil
}

// Of summarises each element of any node of the graph, under a name.
func (p *Posterior) Of(name string, n *graph.Node) (Summaries, error) {
	draws, err := p.Draws(n)
	if err != nil {
		return nil, err
	}
	s, column := newSummariser(len(p.chains), p.draws, p.level), make([]float64, len(p.chains)*p.draws)
	rows := make(Summaries, len(draws.Data())/len(column))
	for j := range rows {
		for i := range column {
			column[i] = draws.Data()[i*len(rows)+j]
		}
		rows[j] = s.summarise(elementName(name, n.Shape(), j), column)
	}
	return rows, nil
}

// WriteCSV writes a line for each draw. The columns are chain, draw and divergent, then each
// element of the free parameters, and then those of any other nodes, in the order of their names.
func (p *Posterior) WriteCSV(w io.Writer, others map[string]*graph.Node) error {
	var names []string
	nodes := map[string]*graph.Node{}
	for _, param := range p.objective.Params() {
		names, nodes[param.Name()] = append(names, param.Name()), p.graph.Param(param)
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if nodes[name] != nil {
			return fmt.Errorf("%q is already the name of a parameter", name)
		}
		names, nodes[name] = append(names, name), others[name]
	}
	line, columns := []string{"chain", "draw", "divergent"}, make([][]float64, len(names))
	for k, name := range names {
		draws, err := p.Draws(nodes[name])
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		columns[k] = draws.Data()
		for j := range op.Product(nodes[name].Shape()) {
			line = append(line, asText(elementName(name, nodes[name].Shape(), j)))
		}
	}
	out, total := csv.NewWriter(w), len(p.chains)*p.draws
	err := out.Write(line)
	for i := 0; i < total && err == nil; i++ {
		line = append(line[:0], strconv.Itoa(i/p.draws), strconv.Itoa(i%p.draws), "0")
		if p.chains[i/p.draws].transitions[i%p.draws].diverged {
			line[2] = "1"
		}
		for _, column := range columns {
			width := len(column) / total
			for _, v := range column[i*width : (i+1)*width] {
				line = append(line, strconv.FormatFloat(v, 'g', -1, 64))
			}
		}
		err = out.Write(line)
	}
	out.Flush()
	return out.Error()
}

// asText keeps a spreadsheet from reading a name as a formula.
func asText(name string) string {
	if strings.IndexAny(name, "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}
