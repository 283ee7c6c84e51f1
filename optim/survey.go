package optim

import (
	"fmt"
	"math"
	"math/rand/v2"
)

const (
	// Up to fewParameters, a survey measures every direction. Up to mostDense, it
	// does so unless a sample of directions shows that the cost is well conditioned.
	fewParameters, mostDense = 40, 1000
	// An axis is probed to nearAxis times its parameter's size, and if the cost is
	// level that far, to farAxis times.
	nearAxis, farAxis = 1e3, 1e18
)

// A survey is a look at the curvature around the current point.
type survey struct {
	prober
	rng *rand.Rand

	metric  measured
	newton  []float64 // the step to the minimum of the quadratic model
	promise float64   // the fall that the model predicts
	runaway []runaway
}

// survey measures the curvature by probes that change the cost by about rise.
func (r *run) survey(rise float64, rng *rand.Rand) (*survey, error) {
	s := &survey{
		prober: prober{run: r, rise: rise, lowest: r.space.vector(), lowestCost: r.at.cost},
		rng:    rng, metric: measured{space: r.space}, newton: r.space.vector(),
	}
	if err := s.measure(); err != nil {
		return nil, err
	}
	return s, s.outwards()
}

func (s *survey) measure() error {
	if s.space.dim > fewParameters {
		if sure, err := s.sampleDirections(); err != nil || sure || s.space.dim > mostDense {
			return err
		}
		s.metric, s.promise, s.runaway, s.rough = measured{space: s.space}, 0, nil, false
	}
	return s.everyDirection()
}

// gain returns how much lower the cost can go, as far as the survey shows.
func (s *survey) gain() float64 {
	if math.IsNaN(s.promise) {
		return math.Inf(1)
	}
	return max(s.promise, s.fall)
}

// axis returns the profile along parameter i alone, whose unit vector it leaves in direction.
func (s *survey) axis(i int, direction, product []float64) (profile, error) {
	clear(direction)
	direction[i] = 1
	size := math.Abs(s.at.x[i])
	guess, near := 1e-5*size, nearAxis*max(1, size)
	if guess < 1e-30 {
		guess = 1e-5
	}
	shape, err := s.profile(s.line(direction, near, false), guess, product)
	if err == nil && (shape.length == 0 || shape.length > near/10) {
		shape, err = s.profile(s.line(direction, near*(farAxis/nearAxis), false), near, product)
	}
	if shape.open != 0 {
		s.runaway = append(s.runaway, runaway{i, shape.open})
	}
	return shape, err
}

// A measured metric is the inverse of a survey's curvature, made positive: the sum
// of uuᵀ over a basis or, with no basis, the squares of scales on a diagonal.
type measured struct {
	space   *space
	basis   [][]float64
	scales  []float64
	weights []float64
}

func (*measured) Update([]float64) {}

func (m *measured) Apply(v []float64) {
	if m.scales != nil {
		for i, scale := range m.scales {
			v[i] *= scale * scale
		}
		return
	}
	m.space.combine(v, v, 0, m.basis, m.coordinates(v))
	if m.space.flush(); len(m.basis) == 0 {
		clear(v)
	}
}

// coordinates returns the products of v with the basis, valid until the next call.
func (m *measured) coordinates(v []float64) []float64 {
	m.weights = append(m.weights[:0], make([]float64, len(m.basis))...)
	for i, u := range m.basis {
		m.space.dot(&m.weights[i], u, v)
	}
	m.space.flush()
	return m.weights
}

// promise returns the fall that the metric predicts from a gradient, gᵀHg / 2.
func (m *measured) promise(grad []float64) (fall float64) {
	for i, scale := range m.scales {
		fall += (scale * grad[i]) * (scale * grad[i]) / 2
	}
	for _, c := range m.coordinates(grad) {
		fall += c * c / 2
	}
	return fall
}

func (m *measured) record(book *ledger) {
	if book.reading && !book.lacks("survey/scales") {
		m.scales = m.space.vector()
	}
	if m.scales != nil {
		book.vector("survey/scales", m.scales)
	}
	size := len(m.basis)
	book.count("survey/directions", &size, min(m.space.dim, mostDense))
	for i := range size {
		if i == len(m.basis) {
			m.basis = append(m.basis, m.space.vector())
		}
		book.vector(fmt.Sprint("survey/direction", i), m.basis[i])
	}
}
