package nssm

import (
	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/models/internal/alarm"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
)

// A Sequence is a run of equally spaced steps, one row each.
type Sequence struct {
	// Outputs is steps × outputs. NaN marks a missing value, and a skipped step is a row of them.
	Outputs mat.Matrix
	// Inputs is steps × inputs, or nil. The inputs of a step act on its outputs and on the next step's state.
	// A missing one keeps its value of the step before.
	Inputs mat.Matrix
}

// A Model is a fitted state-space model: one fit, or a weighted average of several.
// Under [Config.Each] it holds a model for each training sequence: its table methods and [Model.Continue]
// pick the right one, and the other methods need one from [Model.For].
// It never changes, and is safe for concurrent use.
type Model struct {
	trained *trained.Model
	memory  seriestable.Memory
	report  *search.Report     // nil in a file without one
	alarms  *alarm.Calibration // likewise

	// parts is nil, or each training sequence's own model. The first one's fits then stand in trained.
	parts []*Model
	byKey map[string]*Model

	ensemble ssm.Ensemble
	channels series.Channels
}

func newModel(t *trained.Model, memory seriestable.Memory, report *search.Report) *Model {
	return &Model{
		trained: t, memory: memory, report: report,
		ensemble: t.Ensemble(), channels: memory.Schema.Channels(memory.Tails.X.Cols, memory.Tails.U.Cols),
	}
}

// Outputs is the number of observed channels.
func (m *Model) Outputs() int { return m.channels.Outputs }

// Inputs is the number of known inputs.
func (m *Model) Inputs() int { return m.channels.Inputs }

// States is the number of hidden states of the leading fit. A structural fit shows three for each output:
// the level, the autoregression, and the seasons together.
// Of a model for each sequence it is the largest.
func (m *Model) States() (states int) {
	for _, part := range m.all() {
		states = max(states, part.ensemble[0].States())
	}
	return states
}

// Sequences is the number of training sequences, each of which [Model.Continue] can carry on.
func (m *Model) Sequences() int { return len(m.memory.Tails.Lengths) }
