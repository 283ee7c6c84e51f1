package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/optim"
)

// A search finds the minimum of a fit.
type search struct {
	ctx        context.Context
	objective  objective
	settings   *FitSettings
	iterations int // so far
}

// An ending is where a search has stopped, with its survey, or else why it has none.
type ending struct {
	point   *point
	survey  *survey
	failure error
}

// run goes straight down, and then by way of a barrier if that may have led astray. With random
// effects it usually would, so it starts with the barrier.
func (s *search) run() (*ending, error) {
	start := position(s.objective)
	if _, err := s.objective.Evaluate(start, nil); err != nil {
		return nil, fmt.Errorf("at the start, %w", err)
	}
	bounded := hasBounds(s.objective, len(start))
	if _, isMarginal := s.objective.(*Marginal); isMarginal && bounded {
		return s.descend(barrierStrengths)
	}
	direct, err := s.descend([]float64{0})
	if err != nil || !bounded || s.spent() ||
		direct.failure == nil && !slices.ContainsFunc(direct.survey.faults, func(f fault) bool { return direct.point.reach(f.direction) > 0 }) {
		return direct, err
	}
	s.objective.SetPosition(start)
	inside, err := s.descend(barrierStrengths)
	if err != nil || inside.point.cost < direct.point.cost-noticeable {
		return inside, err
	}
	s.objective.SetPosition(direct.point.x)
	return direct, nil
}

func (s *search) spent() bool { return s.iterations >= s.settings.Iterations }

// descend minimises the cost with a barrier of each strength in turn.
func (s *search) descend(strengths []float64) (*ending, error) {
	pushed := &barrier{objective: s.objective, start: position(s.objective)}
	for stage := 0; stage < len(strengths) && !s.spent() && s.objective.Dim() > 0; stage++ {
		settings := &optim.Settings{Iterations: s.settings.Iterations - s.iterations, Callback: s.report}
		var target optim.Objective = pushed
		if pushed.strength = strengths[stage]; pushed.strength == 0 {
			target = s.objective // which may have a metric
		}
		if _, err := optim.Minimize(s.ctx, target, nil, settings); err != nil {
			return nil, err
		}
		pushed.last = position(s.objective)
	}
	return polish(s.ctx, s.objective)
}

func (s *search) report(p optim.Progress) error {
	if s.iterations++; s.settings.Progress != nil {
		s.settings.Progress(s.iterations, p.Cost)
	}
	return nil
}

// polish takes Newton steps from the objective's position, since a flat direction is only as
// flat as the gradient is small.
func polish(ctx context.Context, o objective) (*ending, error) {
	const steps = 5
	x, previous := position(o), math.Inf(1)
	for i := 0; ; i++ {
		p, err := newPoint(ctx, o, x)
		if err != nil {
			return nil, err
		}
		o.SetPosition(x)
		e, err := p.examine()
		if err != nil || e.failure != nil {
			return e, err
		}
		step, distance := e.survey.newton(p.gradient)
		if i == steps || distance < p.blur/100 || distance > previous/2 || !(p.at(1, step, nil) < p.cost+1e-6) {
			return e, errors.Join(p.err, context.Cause(ctx))
		}
		x, previous = floats.AddTo(step, step, x), distance
	}
}

func (p *point) examine() (*ending, error) {
	s, err := p.survey()
	if errors.Is(err, optim.ErrNotFinite) {
		return &ending{p, &survey{scale: make([]float64, len(p.x))}, err}, nil
	}
	return &ending{point: p, survey: s}, err
}
