package main

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/layers"
)

// split returns a table's last column as y, and the others as x.
func split(table *dataset.Table) (x, y *mat.Dense, err error) {
	names, err := table.Rest()
	if err != nil {
		return nil, nil, err
	}
	if len(names) < 2 || table.Len() < 2 {
		return nil, nil, fmt.Errorf("%s needs at least two columns and two rows", table.Source())
	}
	last := len(names) - 1
	if x, err = table.Matrix(names[:last], nil); err != nil {
		return nil, nil, err
	}
	y, err = table.Matrix(names[last:], nil)
	return x, y, err
}

// A model is an MLP between standardised inputs and a standardised output.
type model struct {
	network *layers.MLP
	in, out scaling
}

func newModel(x, y *mat.Dense) *model {
	_, inputs := x.Dims()
	return &model{layers.NewMLP("network", []int{inputs, 8, 1}, nil, 1), newScaling("in", x), newScaling("out", y)}
}

func (m *model) params() graph.Params {
	return append(m.network.Params(), m.in.mean, m.in.sd, m.out.mean, m.out.sd)
}

// predict works in the file's own units.
func (m *model) predict(x *graph.Node) *graph.Node {
	g := x.Graph()
	standard := x.Sub(g.Param(m.in.mean)).Div(g.Param(m.in.sd))
	return m.network.Apply(standard).Mul(g.Param(m.out.sd)).Add(g.Param(m.out.mean))
}

// cost is the share of y's variance that is left unexplained.
func (m *model) cost(x, y *mat.Dense) *graph.Node {
	g := graph.New()
	return m.predict(g.Data("x", x)).Sub(g.Data("y", y)).Div(g.Param(m.out.sd)).Square().Mean()
}

// A scaling is made of frozen parameters, so that it is saved with the weights.
type scaling struct{ mean, sd *graph.Param }

func newScaling(name string, data *mat.Dense) scaling {
	_, columns := data.Dims()
	mean, sd := make([]float64, columns), make([]float64, columns)
	for j := range columns {
		mean[j], sd[j] = stat.MeanStdDev(mat.Col(nil, j, data), nil)
		sd[j] = cmp.Or(sd[j], 1)
	}
	s := scaling{graph.NewParam(name+"/mean", graph.Vector(mean)), graph.NewParam(name+"/sd", graph.Vector(sd))}
	graph.Params{s.mean, s.sd}.Freeze()
	return s
}
