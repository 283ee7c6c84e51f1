package nssm

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// Inspection says what a model has learned.
type Inspection struct {
	Outputs   []Channel       `json:"outputs"`
	Inputs    []string        `json:"inputs"` // a text input has one for each category
	Sequence  string          `json:"sequence,omitempty"`
	Time      string          `json:"time,omitempty"`
	Step      string          `json:"step,omitempty"`    // of the time column
	Sequences int             `json:"sequences"`         // in the training data
	Fits      []FitInspection `json:"fits"`              // that are averaged; the leading one is first
	Seasons   []float64       `json:"seasons,omitempty"` // their periods, in steps
	Regimes   []Regime        `json:"regimes,omitempty"` // of the leading fit
	Training  *Result         `json:"training,omitempty"`

	// Each describes the models of [Config.Each], which have the Name of their sequence. There are then no Outputs and Fits here.
	Each []*Inspection `json:"each,omitempty"`
	Name string        `json:"name,omitempty"`
}

// Channel describes one output, in the user's units.
type Channel struct {
	Name     string  `json:"name"`
	Noise    float64 `json:"noise"`         // sd of the observation noise, over all the fits
	Spread   float64 `json:"spread"`        // sd of the training data, as modelled
	Constant bool    `json:"constant"`      // it never changed, and was set aside
	Log      bool    `json:"log,omitempty"` // it is on a log scale, and so are Noise and Spread
}

// FitInspection describes one of a model's fits. The cost's terms and the hidden units are those of a network.
type FitInspection struct {
	Kind string `json:"kind"` // as in [Candidate]
	Form string `json:"form,omitempty"`

	Steps int       `json:"steps"` // that it was trained on
	Terms CostTerms `json:"terms"`

	// A state is in use if its path varies by more than its uncertainty, and some network reads it.
	States Usage `json:"states"`
	// A hidden unit is in use if its outgoing weights are larger than their uncertainty.
	ObservationUnits Usage `json:"observation_units"`
	DynamicsUnits    Usage `json:"dynamics_units"`

	Weight            float64           `json:"weight"` // its share in the average
	Rule              layers.MomentRule `json:"rule"`   // how moments pass through the hidden units
	ObservationLinear bool              `json:"observation_linear"`
	DynamicsLinear    bool              `json:"dynamics_linear"`
	ProcessNoise      []float64         `json:"process_noise"` // sd for each state, regime after regime
}

// CostTerms is a fit's variational cost, in nats, on the standardised training
// data. Each term but the last is an expected negative log density.
type CostTerms struct {
	Observations float64 `json:"observations"` // of the outputs, given the states
	Transitions  float64 `json:"transitions"`  // of each state, given the one before
	FirstStates  float64 `json:"first_states"` // of the state that starts each sequence
	Priors       float64 `json:"priors"`       // of the weights, the noise levels and their priors
	Entropy      float64 `json:"entropy"`      // E[log q]: minus the entropy of the posterior
}

// Total returns the cost that training minimises.
func (c CostTerms) Total() float64 { return variational.Terms(c).Total() }

// Usage says how many of a fit's states or hidden units training kept. The priors switch off the rest.
type Usage struct {
	InUse int `json:"in_use"`
	Total int `json:"total"`
}

// Inspect reports the cost term by term, the noise of each output, and how many
// states and hidden units are in use.
func (m *Model) Inspect() *Inspection {
	in := &Inspection{Outputs: m.describeOutputs(), Sequences: m.Sequences(), Seasons: slices.Clone(m.trained.Seasons)}
	_, in.Inputs = m.channels.Names()
	in.Sequence, in.Time, in.Step = m.memory.Schema.Keys()
	if m.parts != nil {
		in.Outputs, in.Seasons = nil, nil
		in.Each, in.Training = m.inspectEach()
		return in
	}
	for i, member := range m.trained.Members {
		s, states := member.Summary, m.ensemble[i].States()
		one := FitInspection{Kind: trained.KindNames.Of(member.Kind), Form: member.Form, Weight: member.Weight, States: Usage{states, states}}
		if p := member.Posterior; p != nil {
			one.Steps, one.Terms, one.Rule, one.ProcessNoise = s.Steps, CostTerms(s.Terms), p.Rule, p.ProcessSD()
			one.States, one.ObservationUnits, one.DynamicsUnits = Usage(s.States), Usage(s.ObservationUnits), Usage(s.DynamicsUnits)
			one.ObservationLinear, one.DynamicsLinear = p.ObservationLinear, p.DynamicsLinear
		}
		for _, l := range member.Linear {
			seasons := 0.0
			for _, block := range l.Blocks[ssm.Short+1:] {
				seasons = math.Hypot(seasons, block.ProcessSD[0])
			}
			one.ProcessNoise = append(one.ProcessNoise, l.Blocks[ssm.Level].ProcessSD[0], l.Blocks[ssm.Short].ProcessSD[0], seasons)
		}
		in.Fits = append(in.Fits, one)
	}
	for _, r := range m.trained.Described {
		in.Regimes = append(in.Regimes, Regime(r.Clone()))
	}
	if m.report != nil {
		in.Training = resultOf(m.report)
	}
	return in
}

func numberedNames(role string, n int) []string {
	names := make([]string, n)
	for k := range names {
		names[k] = fmt.Sprintf("%s %d", role, k+1)
	}
	return names
}

func (m *Model) outputNames() []string {
	names, _ := m.channels.Names()
	return names
}

func (m *Model) describeOutputs() []Channel {
	names, scaling := m.outputNames(), m.trained.Scaling
	noise := make([]float64, len(names))
	for i, variance := range m.ensemble.NoiseVar() {
		k := scaling.Active[i]
		noise[k] = scaling.Scale[k] * math.Sqrt(variance)
	}
	channels := make([]Channel, len(names))
	for k, name := range names {
		channels[k] = Channel{Name: name, Noise: noise[k], Spread: scaling.Scale[k], Constant: scaling.Scale[k] == 0, Log: scaling.Log != nil && scaling.Log[k].On()}
	}
	return channels
}

// String returns the inspection as tables.
func (in *Inspection) String() string {
	var text strings.Builder
	text.WriteString(seriestable.Heading("Nonlinear state-space model", in.Sequences, in.Sequence, in.Time, in.Step, in.Inputs))
	if in.Each != nil && in.Training != nil {
		return text.String() + "\n" + in.Training.describeEach(math.MaxInt)
	}
	if len(in.Seasons) > 0 {
		fmt.Fprintf(&text, "seasons, in steps: %s\n", strings.Trim(fmt.Sprintf("%.5g", in.Seasons), "[]"))
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\noutput\tnoise sd\tdata sd")
	for _, channel := range in.Outputs {
		switch {
		case channel.Constant:
			fmt.Fprintf(table, "%s\t0\tconstant\n", channel.Name)
		case channel.Log:
			fmt.Fprintf(table, "log of %s\t%.4g\t%.4g\n", channel.Name, channel.Noise, channel.Spread)
		default:
			fmt.Fprintf(table, "%s\t%.4g\t%.4g\n", channel.Name, channel.Noise, channel.Spread)
		}
	}
	networks := slices.DeleteFunc(slices.Clone(in.Fits), func(f FitInspection) bool { return f.Form != "" })
	if len(networks) > 0 {
		fmt.Fprintf(table, "\n\t%s\n", strings.Join(numberedNames("network", len(networks)), "\t"))
		for _, line := range fitLines {
			fmt.Fprint(table, line.label)
			for _, network := range networks {
				fmt.Fprintf(table, "\t%s", line.value(network))
			}
			fmt.Fprintln(table)
		}
	}
	if in.Regimes != nil {
		names := saved.Each(in.Outputs, func(c Channel) string { return c.Name })
		regimes.Print(table, saved.Each(in.Regimes, func(r Regime) regimes.Regime { return regimes.Regime(r) }), names)
	}
	table.Flush() //nolint:errcheck // a strings.Builder cannot fail
	if in.Training != nil {
		fmt.Fprintf(&text, "\n%v", in.Training)
	}
	return strings.TrimRight(text.String(), "\n")
}

// String returns a phrase such as "3 of 8".
func (u Usage) String() string { return fmt.Sprintf("%d of %d", u.InUse, u.Total) }

var fitLines = []struct {
	label string
	value func(FitInspection) string
}{
	{"weight", func(f FitInspection) string { return fmt.Sprintf("%.2f", f.Weight) }},
	{"states in use", func(f FitInspection) string { return f.States.String() }},
	{"observation hidden units in use", func(f FitInspection) string { return networkPhrase(f.ObservationUnits, f.ObservationLinear) }},
	{"dynamics hidden units in use", func(f FitInspection) string { return networkPhrase(f.DynamicsUnits, f.DynamicsLinear) }},
	{"largest process noise sd", func(f FitInspection) string { return fmt.Sprintf("%.3g", slices.Max(f.ProcessNoise)) }},
	{"cost, in nats", func(f FitInspection) string { return nats(f.Terms.Total()) }},
	{"  observations", func(f FitInspection) string { return nats(f.Terms.Observations) }},
	{"  transitions", func(f FitInspection) string { return nats(f.Terms.Transitions) }},
	{"  first states", func(f FitInspection) string { return nats(f.Terms.FirstStates) }},
	{"  priors", func(f FitInspection) string { return nats(f.Terms.Priors) }},
	{"  entropy", func(f FitInspection) string { return nats(f.Terms.Entropy) }},
}

func nats(cost float64) string { return fmt.Sprintf("%.1f", cost) }

func networkPhrase(units Usage, hasLinear bool) string {
	switch {
	case units.Total == 0:
		return "linear"
	case hasLinear:
		return units.String() + " + linear"
	}
	return units.String()
}
