package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/seawhip/seawhip/graph"
)

// wantRefusedEverywhere gives a matrix to all that takes one.
func wantRefusedEverywhere(t *testing.T, m mat.Matrix, want string) {
	t.Helper()
	failure := func(_ *graph.Array, err error) error { return err }
	x := graph.New().Data("x", ramp(2))
	for where, err := range map[string]error{
		"Data":     failure(graph.New().Data("x", m).Eval(nil)),
		"Const":    failure(graph.New().Const(m).Eval(nil)),
		"NewParam": failure(graph.New().Param(graph.NewParam("w", m)).Eval(nil)),
		"Set":      graph.NewScalar("w", 1).Set(m),
		"Feed":     failure(x.Eval(graph.Feed{x: m})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "panic") {
			t.Errorf("%s of a %T gave %v, want %q", where, m, err, want)
		}
	}
}

type embedding struct{ mat.Matrix }

func TestNilMatricesAreRefused(t *testing.T) {
	for _, m := range []mat.Matrix{
		nil, (*mat.Dense)(nil), (*mat.VecDense)(nil), (*mat.SymDense)(nil), (*mat.TriDense)(nil), (*mat.DiagDense)(nil),
		(*mat.BandDense)(nil), (*mat.SymBandDense)(nil), (*mat.TriBandDense)(nil), (*mat.Tridiag)(nil), (*mat.Cholesky)(nil),
		(*mat.LU)(nil), (*mat.QR)(nil), (*mat.EigenSym)(nil), (*graph.Array)(nil), &graph.Array{}, (&graph.Array{}).T(),
		mat.Transpose{}, (*mat.Dense)(nil).T(), (*mat.VecDense)(nil).TVec(), (*mat.TriDense)(nil).TTri(), embedding{},
	} {
		wantRefusedEverywhere(t, m, "the values are nil")
	}
	wantRefusedEverywhere(t, graph.NewArray([]float64{1}, 2).T(), "do not make shape")
}

func maskedTensor(mask ...bool) *tensor.Dense {
	return tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float64{1, 2, 3, 4}, mask))
}

func TestBadTensorsAreRefused(t *testing.T) {
	for _, c := range []struct {
		tensor tensor.Tensor
		want   string
	}{
		{nil, "nil"}, {(*tensor.Dense)(nil), "nil"}, {(*tensor.CS)(nil), "nil"}, {&tensor.Dense{}, "no values"},
		{tensor.CSRFromCoord(tensor.Shape{2, 2}, []int{0, 1}, []int{0, 1}, []float64{1, 2}), "not a dense tensor"},
		{tensor.New(tensor.WithBacking([]float32{1, 2})), "not float64"},
		{maskedTensor(false, true, false, false), "masked"},
		{tensor.New(tensor.FromScalar(1.0, []bool{true})), "masked"},
	} {
		wantRefusedEverywhere(t, graph.FromTensor(c.tensor), c.want)
	}
	input := gorgonia.NodeFromAny(gorgonia.NewGraph(), maskedTensor(true, false, false, false), gorgonia.WithName("m"))
	_, err := graph.New().FromGorgonia(input).Eval(nil)
	wantError(t, err, `"m"`, "masked")
}

func TestTensorsWithNothingMaskedAreRead(t *testing.T) {
	column, err := maskedTensor(false, true, false, false).Slice(nil, gorgonia.S(0))
	if err != nil {
		t.Fatal(err)
	}
	wantValues(t, graph.New().Const(graph.FromTensor(column)), 1, 3)
	wantValues(t, graph.New().Const(graph.FromTensor(maskedTensor(false, false, false, false))), 1, 2, 3, 4)
}

func TestEmptyValuesKeepTheirShape(t *testing.T) {
	for _, shape := range [][]int{{0}, {0, 3}, {2, 0}} {
		a := graph.FromTensor(graph.NewArray(nil, shape...).Tensor())
		if wantValues(t, graph.New().Const(a).Sum(), 0); !slices.Equal(a.Shape(), shape) {
			t.Errorf("shape %v came back as %v", shape, a.Shape())
		}
	}
	for _, m := range []mat.Matrix{&mat.Dense{}, &mat.VecDense{}, &mat.SymDense{}, &mat.TriDense{}, &mat.DiagDense{}, &mat.BandDense{}} {
		t.Run(fmt.Sprintf("%T", m), func(t *testing.T) { wantValues(t, graph.New().Const(m).Sum(), 0) })
	}
}
