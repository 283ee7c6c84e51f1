package hmm

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/hmm/internal/format"
	"github.com/seawhip/seawhip/models/hmm/internal/predict"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/series"
)

// A Sequence is a run of equally spaced steps, one row each.
type Sequence struct {
	// Outputs is steps × outputs. NaN marks a missing value, and a skipped step is a row of them.
	Outputs mat.Matrix
	// Inputs is steps × inputs, or nil. They act on the outputs of their own step. A missing one keeps its last value.
	Inputs mat.Matrix
	// Labels is nil, or each step's regime, counted from 0, or [Unknown]. Only [Fit] reads it.
	Labels []int
}

// Unknown is the label of a step whose regime is not known.
const Unknown = regimes.Unknown

func (s Sequence) plain() series.Sequence {
	return series.Sequence{Outputs: s.Outputs, Inputs: s.Inputs}
}

// A Model is a fitted hidden Markov model. It never changes, and is safe for concurrent use.
type Model struct {
	content  format.Model
	system   *predict.System
	channels series.Channels
}

var errEmpty = errors.New("the model is empty: one comes from Fit, FitTable or Load")

func newModel(content format.Model) *Model {
	tails := content.Memory.Tails
	return &Model{content, predict.New(content.Posterior, content.Design), content.Memory.Schema.Channels(tails.X.Cols, tails.U.Cols)}
}

// Outputs is the number of observed channels.
func (m *Model) Outputs() int { return m.channels.Outputs }

// Inputs is the number of known inputs.
func (m *Model) Inputs() int { return m.channels.Inputs }

// Regimes is the number of regimes.
func (m *Model) Regimes() int { return len(m.content.Described) }

// Lags is the number of past steps on which the outputs depend.
func (m *Model) Lags() int {
	if m.system == nil {
		return 0
	}
	return m.content.Design.Lags
}

// Sequences is the number of training sequences, each of which [Model.Continue] can carry on.
func (m *Model) Sequences() int { return len(m.content.Memory.Tails.Lengths) }

func (m *Model) names() []string {
	return saved.Each(m.content.Described, func(r regimes.Regime) string { return r.Name })
}

// filter returns a sequence as it was read, each step's surprise in standard units, and its cost in each regime.
func (m *Model) filter(ctx context.Context, sequence series.Sequence) (raw series.Series, surprises []float64, costs dense.Matrix, err error) {
	if m.system == nil {
		return raw, nil, costs, errEmpty
	}
	if raw, err = m.channels.Read(sequence); err == nil {
		surprises, costs, err = m.system.NewFilter().Run(ctx, m.content.Scaling.Standard(raw))
	}
	return raw, surprises, costs, err
}

// A Segmentation describes the regimes of a sequence, given the whole of it.
type Segmentation struct {
	// Path is the likeliest sequence of regimes, counted from 0. It need not take the likeliest regime of each step.
	Path []int
	// Probabilities is steps × regimes.
	Probabilities *mat.Dense
}

// Segment finds the regimes of a sequence.
func (m *Model) Segment(ctx context.Context, sequence Sequence) (*Segmentation, error) {
	raw, _, costs, err := m.filter(ctx, sequence.plain())
	if err != nil {
		return nil, err
	}
	found, err := m.system.Segment(costs, raw.Lengths)
	if err != nil {
		return nil, err
	}
	return &Segmentation{found.Path, found.Probabilities.Gonum()}, nil
}

// Scores tells how unusual each step of a sequence is.
type Scores struct {
	// Surprise is the negative log density in the user's units, given the earlier steps, and 0 for a step with no
	// outputs. Its sum is that of the whole sequence, so the model with the least has the likeliest claim to it.
	Surprise []float64
}

// Score passes along a sequence. No step's score depends on a later step.
func (m *Model) Score(ctx context.Context, sequence Sequence) (*Scores, error) {
	raw, surprises, _, err := m.filter(ctx, sequence.plain())
	if err != nil {
		return nil, err
	}
	shares, none := make([]float64, m.Outputs()), make([]float64, m.Outputs())
	for t := range surprises {
		surprises[t] += m.content.Scaling.RestoreShares(shares, none, raw.X.Row(t))
	}
	return &Scores{surprises}, nil
}

// Kind is the kind that a saved model or checkpoint states in its manifest.
const Kind = "hmm"

// Save writes the model to a file, which is replaced atomically. A loaded model gives the same bits as this one.
func (m *Model) Save(path string) error {
	if m.system == nil {
		return fmt.Errorf("cannot save %s: %w", path, errEmpty)
	}
	content, arrays := m.content.Pack()
	return archive.Save(path, format.Kind, content, arrays)
}

// Load reads a saved model. A checkpoint opens as its best model so far.
func Load(path string) (*Model, error) {
	manifest, file, err := archive.Load[format.Manifest](path, format.Kind)
	if err != nil {
		return nil, err
	}
	content, err := manifest.Unpack(file)
	if err != nil {
		return nil, err
	}
	return newModel(content), nil
}
