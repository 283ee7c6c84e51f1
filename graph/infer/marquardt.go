package infer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

const epsilon = 0x1p-52

// A marquardt is the Levenberg-Marquardt method as a trust region (Moré 1978), with a robust
// loss as weights. Each step comes from an SVD, so that JᵀJ is never formed.
type marquardt struct {
	objective *graph.Objective
	node      *graph.Node
	left      int // iterations

	x, residuals []float64
	jacobian     *mat.Dense
}

func (m *marquardt) residualsAt(x []float64) ([]float64, error) {
	r, err := m.objective.EvalAt(m.node, x)
	if err != nil {
		return nil, err
	}
	return r.Data(), nil
}

// moveTo changes nothing on an error.
func (m *marquardt) moveTo(x []float64) error {
	residuals, err := m.residualsAt(x)
	if err != nil {
		return err
	}
	jacobian, err := m.objective.Jacobian(m.node, x)
	if err == nil {
		m.x, m.residuals, m.jacobian = x, residuals, jacobian
	}
	return err
}

// magnitude estimates the size of the terms that cancel in the residuals, as a norm over them.
func (m *marquardt) magnitude() float64 {
	size := floats.Norm(m.residuals, 2)
	for j, x := range m.x {
		size = math.Hypot(size, mat.Norm(m.jacobian.ColView(j), 2)*x)
	}
	return size
}

// minimise goes on until rounding hides any further gain, or the iterations run out.
func (m *marquardt) minimise(ctx context.Context, loss rho) error {
	scale, radius, lastGain := make([]float64, len(m.x)), 0.0, math.Inf(1)
	for ; m.left > 0; m.left-- {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		model, err := m.linearise(loss, scale)
		if err != nil {
			return err
		}
		if radius == 0 {
			radius = floats.Norm(floats.MulTo(slices.Clone(scale), scale, m.x), 2)
			if radius < 1e-3*floats.Norm(m.residuals, 2) { // the start says nothing of the scale
				radius = floats.Norm(m.residuals, 2)
			}
		}
		cost, rounding := loss.sum(m.residuals), 4*epsilon*model.norm*m.magnitude()
		for moved := false; !moved; {
			step, length, gain, damped := model.step(radius)
			floats.Div(step, model.scale)
			x := floats.AddTo(step, step, m.x)
			if !(gain > rounding) {
				// The cost can no longer judge a step, but the gain that is promised still can.
				if moved = !damped && gain < lastGain && gain > 0 && m.moveTo(x) == nil; !moved {
					return nil
				}
				lastGain = gain
				continue
			}
			ratio := -1.0
			residuals, err := m.residualsAt(x)
			if err == nil {
				if ratio = (cost - loss.sum(residuals)) / gain; ratio > 1e-4 {
					err = m.moveTo(x)
					moved = err == nil
				}
			}
			switch {
			case err != nil && !errors.Is(err, optim.ErrNotFinite):
				return err
			case !moved || ratio < 0.25:
				radius = length / 4
			case ratio > 0.75:
				radius = max(radius, 2*length)
			}
		}
	}
	return nil
}

// A linearModel is the weighted residuals and their scaled Jacobian, in its singular vectors.
type linearModel struct {
	singular, projected []float64
	v                   mat.Dense
	scale               []float64
	norm                float64 // of the residuals' pulls
}

// linearise also raises the scale of each column to its norm.
func (m *marquardt) linearise(loss rho, scale []float64) (*linearModel, error) {
	j, r, l := mat.DenseCopyOf(m.jacobian), slices.Clone(m.residuals), &linearModel{scale: slices.Clone(scale)}
	for i := range r {
		_, weight, _ := loss.of(r[i])
		l.norm = math.Hypot(l.norm, weight*r[i])
		r[i] *= math.Sqrt(weight)
		floats.Scale(math.Sqrt(weight), j.RawRowView(i))
	}
	for k := range scale {
		scale[k] = max(scale[k], mat.Norm(j.ColView(k), 2))
		if l.scale[k] = scale[k]; scale[k] == 0 {
			l.scale[k] = 1
		}
	}
	for i := range r {
		floats.Div(j.RawRowView(i), l.scale)
	}
	var svd mat.SVD
	if !svd.Factorize(j, mat.SVDThin) {
		return nil, errors.New("the Jacobian's singular values cannot be computed")
	}
	var u mat.Dense
	var projected mat.VecDense
	svd.UTo(&u)
	svd.VTo(&l.v)
	projected.MulVec(u.T(), mat.NewVecDense(len(r), r))
	l.singular, l.projected = svd.Values(nil), projected.RawVector().Data
	return l, nil
}

// step returns the best scaled step within about a radius, its length, the fall in the cost
// that it promises, and whether the radius held it back.
func (l *linearModel) step(radius float64) (step []float64, length, gain float64, damped bool) {
	parts, damping := make([]float64, len(l.singular)), 0.0
	for range 50 {
		var slope float64
		gain = 0
		for k, s := range l.singular {
			if s > 8*epsilon*l.singular[0] {
				parts[k] = -s * l.projected[k] / (s*s + damping)
				gain -= s * parts[k] * (l.projected[k] + s*parts[k]/2)
				slope += parts[k] * parts[k] / (s*s + damping)
			}
		}
		if length = floats.Norm(parts, 2); length <= 1.01*radius {
			break
		}
		damping += (length/radius - 1) * length * length / slope // Newton's method on 1/length
	}
	var turned mat.VecDense
	turned.MulVec(&l.v, mat.NewVecDense(len(parts), parts))
	return turned.RawVector().Data, length, gain, damping > 0
}
