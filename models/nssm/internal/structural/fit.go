package structural

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/optim"
)

// A Form says which states a model has. All have a level.
type Form struct {
	Slope Slope
	// Short adds an autoregression of order two, beside which the level moves slowly.
	Short    bool
	Seasonal bool
	// Bent lets the effect of each input that is a quantity have one slope below its mean and another above.
	Bent bool
}

// Slope says how a level drifts.
type Slope int

// The slopes.
const (
	NoSlope     Slope = iota
	SteadySlope       // it is unknown, but does not change
	DampedSlope       // it wanders, and decays towards zero
)

// String lists the states in words.
func (f Form) String() string {
	text := "level" + [...]string{"", ", steady slope", ", damped slope"}[f.Slope]
	if f.Seasonal {
		text += ", seasons"
	}
	if f.Short {
		text += ", autoregression"
	}
	if f.Bent {
		text += ", bent effects"
	}
	return text
}

// A Fit is a model of one output, or one that several share.
type Fit struct {
	ssm.Linear
	Cost  float64
	Curve []float64 // of the cost
}

// A Problem is a cost that is ready to be minimised.
type Problem struct {
	Objective *graph.Objective

	form      Form
	harmonics []Harmonic
	bent      []int
	sample    sample
	policy    *Policy
	unit      float64 // a typical step's size

	g      *graph.Graph
	priors *graph.Node
	// The standard deviations, as logarithms in that unit.
	noise, level, slope, slopeStart, short, season *graph.Param
	// The slope's damping, the autoregression's partial correlations, and the inputs' effects in that unit.
	damping, partials, direct, drive, delayed *graph.Param
	delay                                     *graph.Param // the logarithm of the delayed effect's time constant, over its prior median
}

// NewProblem builds the cost of a form on some outputs, which then share a model. The data are in standard units.
func NewProblem(data series.Series, outputs []int, form Form, seasons Seasons, policy *Policy) (*Problem, error) {
	p := &Problem{form: form, policy: policy, g: graph.New()}
	if form.Seasonal {
		p.harmonics = seasons.Harmonics
	}
	if form.Bent {
		p.bent = Quantities(data, policy)
		data.U = withSizes(data.U, p.bent)
	}
	fitted := min(len(p.harmonics), policy.FittedHarmonics)
	rows := min(int(policy.Work/math.Pow(float64(4+2*fitted), 3)), policy.MostRows)
	p.sample = newSample(data, outputs, p.harmonics, p.harmonics[fitted:], max(rows, 2*len(outputs)))
	p.unit = max(p.sample.step, policy.LeastNoise*p.sample.spread)
	var err error
	p.Objective, err = graph.Compile(p.cost(p.harmonics[:fitted]))
	return p, err
}

// variance adds a standard deviation with its prior to the parameters, and returns its square.
func (p *Problem) variance(param **graph.Param, name string, prior Prior) *graph.Node {
	*param = graph.NewScalar(name, math.Log(prior.Median))
	logSD := p.g.Param(*param)
	p.penalise(logSD.AddConst(-math.Log(prior.Median)), prior.LogSD)
	return logSD.Scale(2).Exp()
}

// normal adds parameters with the prior N(0, sd²).
func (p *Problem) normal(param **graph.Param, name string, n int, sd float64) *graph.Node {
	*param = graph.NewParam(name, graph.NewArray(nil, n))
	p.penalise(p.g.Param(*param), sd)
	return p.g.Param(*param)
}

func (p *Problem) penalise(x *graph.Node, sd float64) {
	p.priors = p.priors.Add(x.Square().Sum().Scale(0.5 / (sd * sd)))
}

// A state is one row of the Kalman layer's matrices.
type state struct {
	loading        float64
	moves          map[int]*graph.Node // the transition, by the offset of its column from the diagonal
	process, start *graph.Node         // variances
}

// states lists those of the form, in the unit of a step. short is the place of the autoregression.
func (p *Problem) states(harmonics []Harmonic) (states []state, short int) {
	g, policy := p.g, p.policy
	one, zero, levelPrior := g.Scalar(1), g.Scalar(0), policy.Level
	if p.form.Short {
		levelPrior = policy.SlowLevel
	}
	states = append(states, state{1, map[int]*graph.Node{0: one}, p.variance(&p.level, "level", levelPrior), g.Scalar(math.Pow(p.levelStart()/p.unit, 2))})
	if p.form.Slope != NoSlope {
		damping, process := one, zero
		if p.form.Slope == DampedSlope {
			damping = p.normal(&p.damping, "damping", 1, 1.5).Reshape().Sigmoid().Scale(policy.MostDamping - policy.LeastDamping).AddConst(policy.LeastDamping)
			process = p.variance(&p.slope, "slope", policy.Slope)
		}
		states[0].moves[1] = damping
		states = append(states, state{0, map[int]*graph.Node{0: damping}, process, p.variance(&p.slopeStart, "slope at the start", policy.SlopeStart)})
	}
	if short = len(states); p.form.Short {
		// Partial correlations within ±1 are exactly the stationary autoregressions (Barndorff-Nielsen and Schou 1973).
		r := p.normal(&p.partials, "partial correlations", 2, 1.5).Tanh().Scale(mostCorrelation)
		r1, r2, shock := r.Index(0, 0), r.Index(0, 1), p.variance(&p.short, "autoregression", policy.Short)
		stationary := shock.Div(one.Sub(r1.Square()).Mul(one.Sub(r2.Square())))
		states = append(states,
			state{1, map[int]*graph.Node{0: r1.Mul(one.Sub(r2)), 1: one}, shock, stationary},
			state{0, map[int]*graph.Node{-1: r2}, zero, stationary.Mul(r2.Square())})
	}
	if len(harmonics) > 0 {
		change := p.variance(&p.season, "seasons", policy.Season)
		for _, h := range harmonics {
			sin, cos := math.Sincos(2 * math.Pi * h.Frequency)
			process, start := change.Scale(p.share(h)), g.Scalar(h.Variance/(p.unit*p.unit))
			states = append(states, state{1, map[int]*graph.Node{0: g.Scalar(cos), 1: g.Scalar(sin)}, process, start},
				state{0, map[int]*graph.Node{-1: g.Scalar(-sin), 0: g.Scalar(cos)}, process, start})
		}
	}
	return states, short
}

// mostCorrelation keeps the stationary variance finite.
const mostCorrelation = 0.9995

// share is a harmonic's part in how the seasons change: a larger wave changes more.
func (p *Problem) share(h Harmonic) float64 {
	total := 0.0
	for _, other := range p.harmonics {
		total += math.Sqrt(other.Variance)
	}
	return math.Sqrt(h.Variance) / total
}

func (p *Problem) levelStart() float64 { return p.policy.LevelStart * p.sample.spread }

func (p *Problem) leastNoise() float64 { return p.policy.LeastNoise * p.sample.spread }

// cost is −log p(y | parameters) − log p(parameters), but for a constant.
func (p *Problem) cost(harmonics []Harmonic) *graph.Node {
	g, s := p.g, p.sample
	p.priors = g.Scalar(0)
	states, short := p.states(harmonics)
	n := len(states)
	loadings, cells := graph.NewArray(nil, n), slices.Repeat([]*graph.Node{g.Scalar(0)}, 3*n)
	var process, start []*graph.Node
	for i, st := range states {
		for offset, value := range st.moves {
			cells[3*i+offset+1] = value
		}
		loadings.Data()[i], process, start = st.loading, append(process, st.process), append(start, st.start)
	}
	model := layers.Kalman{
		Transition: tridiagonal(graph.Stack(0, cells...).Reshape(n, 3)), ProcessCov: graph.Stack(0, process...), StartCov: graph.Stack(0, start...),
		Loadings: g.Const(loadings), NoiseCov: p.variance(&p.noise, "noise", p.policy.Noise).AddConst(math.Pow(p.leastNoise()/p.unit, 2)),
	}
	if len(s.y) == 0 {
		return p.priors
	}
	values, observed := layers.SplitMissing(graph.Vector(s.y))
	y := g.Data("outputs", values).Scale(1 / p.unit)
	if inputs := s.u.Cols; inputs > 0 {
		u, sd := g.Data("inputs", s.u.Gonum()), p.policy.Effect
		if y = y.Sub(u.MatMul(p.normal(&p.direct, "direct", inputs, sd))); p.form.Short {
			place := graph.NewArray(nil, n)
			place.Data()[short] = 1
			model.Drift = u.MatMul(p.normal(&p.drive, "drive", inputs, sd)).ExpandDims(1).Mul(g.Const(place))
			y = y.Sub(p.delayedEffect(u))
		}
	}
	f := model.Filter(y, g.Data("observed", observed), g.Indices("lengths", s.lengths))
	precision, counts := s.weights(p.leastNoise())
	misfit := y.Sub(f.Forecast).Square().Div(f.ForecastCov).Mul(g.Data("precision", graph.Vector(precision)))
	return misfit.Add(f.ForecastCov.Log()).Mul(g.Data("counts", graph.Vector(counts))).Sum().Scale(0.5).Add(p.priors)
}

// delayedEffect is z of ssm.Linear. With v = Delayed · u, the difference d = z − v follows d(t) = Persistence d(t−1) − Δv(t).
func (p *Problem) delayedEffect(u *graph.Node) *graph.Node {
	g, prior := p.g, p.policy.Delay
	weights := p.normal(&p.delayed, "delayed", p.sample.u.Cols, p.policy.Effect)
	persistence := p.normal(&p.delay, "delay", 1, prior.LogSD).Reshape().AddConst(math.Log(prior.Median)).Sigmoid()
	loop := graph.Loop{
		Start: []*graph.Node{g.Scalar(0)}, Lengths: g.Indices("lengths", p.sample.lengths),
		Inputs: []*graph.Node{g.Data("changes", p.sample.changes().Gonum()).MatMul(weights)},
	}
	behind := graph.Scan(loop, func(carry, in []*graph.Node) (next, out []*graph.Node) {
		next = []*graph.Node{carry[0].Mul(persistence).Sub(in[0])}
		return next, next
	})
	return u.MatMul(weights).Add(behind.Output(0))
}

// tridiagonal returns the square matrix whose row i has bands[i] around its diagonal.
func tridiagonal(bands *graph.Node) *graph.Node {
	g, n := bands.Graph(), bands.Shape()[0]
	places := graph.NewArray(nil, n, 3, n)
	for i := range n {
		for j := max(i-1, 0); j <= min(i+1, n-1); j++ {
			places.Data()[(3*i+j-i+1)*n+j] = 1
		}
	}
	return bands.ExpandDims(2).Mul(g.Const(places)).Sum(1)
}

// Minimise fits the parameters. If ctx ends first, the fit is the best so far.
func (p *Problem) Minimise(ctx context.Context, report func(cost float64)) (*Fit, error) {
	f := &Fit{}
	p.Objective.SetThreads(1)
	result, err := optim.Minimize(ctx, p.Objective, &optim.LBFGS{MaxStep: 1}, &optim.Settings{
		Iterations: p.policy.Iterations, GradientTolerance: 0.02 * math.Sqrt(max(float64(len(p.sample.y))/100, 1)), SkipCurvature: true, Threads: 1,
		Callback: func(progress optim.Progress) error {
			f.Curve = append(f.Curve, progress.Cost)
			report(progress.Cost)
			return nil
		},
	})
	if err != nil {
		return nil, fmt.Errorf("fitting a %v: %w", p.form, err)
	}
	f.Linear, f.Cost = p.linear(), result.Cost
	return f, nil
}

// linear describes the model as it stands, in standard units.
func (p *Problem) linear() ssm.Linear {
	sd := func(param *graph.Param) float64 {
		if param == nil {
			return 0
		}
		return p.unit * math.Exp(param.Value().Float())
	}
	effects := func(param *graph.Param) []float64 {
		values := make([]float64, p.sample.u.Cols)
		if param != nil {
			floats.ScaleTo(values, p.unit, param.Value().Data())
		}
		return values
	}
	level := ssm.Block{Transition: [4]float64{1, 1, 0, 1}, ProcessSD: [2]float64{sd(p.level), sd(p.slope)}, StartSD: [2]float64{p.levelStart(), sd(p.slopeStart)}}
	if p.damping != nil {
		damping := p.policy.LeastDamping + (p.policy.MostDamping-p.policy.LeastDamping)/(1+math.Exp(-p.damping.Value().Data()[0]))
		level.Transition = [4]float64{1, damping, 0, damping}
	}
	var short ssm.Block
	if p.partials != nil {
		r := p.partials.Value().Data()
		r1, r2 := mostCorrelation*math.Tanh(r[0]), mostCorrelation*math.Tanh(r[1])
		stationary := sd(p.short) / math.Sqrt((1-r1*r1)*(1-r2*r2))
		short = ssm.Block{Transition: [4]float64{r1 * (1 - r2), 1, r2, 0}, ProcessSD: [2]float64{sd(p.short)}, StartSD: [2]float64{stationary, stationary * math.Abs(r2)}}
	}
	l := ssm.Linear{
		Blocks: []ssm.Block{level, short}, Direct: effects(p.direct), Drive: effects(p.drive), Bent: p.bent,
		NoiseSD: math.Hypot(sd(p.noise), p.leastNoise()), Memory: p.policy.Memory,
	}
	if p.delayed != nil {
		l.Delayed, l.Persistence = effects(p.delayed), 1/(1+math.Exp(-p.delay.Value().Data()[0])/p.policy.Delay.Median)
	}
	for _, h := range p.harmonics {
		sin, cos := math.Sincos(2 * math.Pi * h.Frequency)
		change, start := sd(p.season)*math.Sqrt(p.share(h)), math.Sqrt(h.Variance)
		l.Blocks = append(l.Blocks, ssm.Block{Transition: [4]float64{cos, sin, -sin, cos}, ProcessSD: [2]float64{change, change}, StartSD: [2]float64{start, start}})
	}
	longest := series.Span{}
	for _, rows := range (series.Series{Lengths: p.sample.lengths}).Spans() {
		if rows.Len() > longest.Len() {
			longest = rows
		}
	}
	l.Settled = p.policy.Settled * l.TypicalVariance(dense.View(p.sample.y[longest.From:longest.To], longest.Len(), 1), 0)
	return l
}
