package ccnf

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/frame"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

// These types are the file format, which docs/ccnf.md describes. A JSON name
// never changes, and a new field is left out of a file that does not need it.

type manifest struct {
	Features savedFeatures  `json:"features"`
	Edges    []savedEdges   `json:"edges"`
	Targets  []*savedTarget `json:"targets"`
	Table    *savedTable    `json:"table,omitempty"`
}

type savedFeatures struct {
	Centre  []float64 `json:"centre"`
	Factor  []float64 `json:"factor"`
	Flagged []int     `json:"flagged,omitempty"`
}

type savedEdges struct {
	Kind     string   `json:"kind"`
	K        int      `json:"k,omitempty"`
	From     int      `json:"from,omitempty"`
	To       int      `json:"to,omitempty"`
	Sigma    float64  `json:"sigma,omitempty"`
	Columns  []int    `json:"columns,omitempty"`
	Names    []string `json:"names,omitempty"`
	Source   string   `json:"source,omitempty"`
	Sparsity bool     `json:"sparsity,omitempty"`
	Degree   float64  `json:"degree"`
	Texts    []string `json:"texts,omitempty"` // the names of the nodes and sequences in a list of links
	Radius   float64  `json:"radius,omitempty"`
	Gain     float64  `json:"gain,omitempty"`
}

func savedEdgesOf(r edges.Rule) savedEdges {
	return savedEdges{
		Kind: string(r.Kind), K: r.K, From: r.From, To: r.To, Sigma: r.Sigma, Columns: r.Columns, Names: r.Names, Source: r.Source,
		Radius: r.Falloff.Radius, Gain: r.Falloff.Gain,
	}
}

func (e savedEdges) rule() edges.Rule {
	return edges.Rule{
		Kind: edges.Kind(e.Kind), K: e.K, From: e.From, To: e.To, Sigma: e.Sigma, Columns: e.Columns, Names: e.Names, Source: e.Source,
		Falloff: edges.Falloff{Radius: e.Radius, Gain: e.Gain},
	}
}

// savedForm lists a form's parts by name.
type savedForm []string

func (f *savedForm) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*[]string)(f)); err != nil {
		return err
	}
	if i := slices.IndexFunc(*f, func(name string) bool { return !slices.Contains(formNames, name) }); i >= 0 {
		return fmt.Errorf("a form has no such part as %q", (*f)[i])
	}
	return nil
}

func (f savedForm) value() (form Form) {
	for i, has := range form.parts() {
		*has = slices.Contains(f, formNames[i])
	}
	return form
}

type savedTarget struct {
	Name         string        `json:"name"`
	Scaling      savedScaling  `json:"scaling"`
	Spread       float64       `json:"spread"`
	Depths       []float64     `json:"depth_factors,omitempty"`
	Map          savedMap      `json:"map,omitzero"`
	Span         savedSpan     `json:"span,omitzero"`
	Unaided      float64       `json:"unaided_sd,omitempty"`
	Ceiling      float64       `json:"largest_sd,omitempty"`
	FieldDoubt   float64       `json:"field_doubt,omitempty"`
	UnaidedDoubt float64       `json:"unaided_doubt,omitempty"`
	NonNegative  bool          `json:"non_negative,omitempty"`
	Importance   []float64     `json:"importance"`
	Training     savedTraining `json:"training"`
}

type savedMap struct {
	Unit   float64   `json:"unit"`
	Errors []float64 `json:"errors"`
	Reach  float64   `json:"reach"`
}

type savedSpan struct {
	Low   []float64 `json:"low"`
	High  []float64 `json:"high"`
	Slope []float64 `json:"slope"`
}

type savedScaling struct {
	Origin    float64 `json:"origin"`
	Width     float64 `json:"width"`
	Floor     float64 `json:"floor"`
	LogOffset float64 `json:"log_offset,omitempty"`
}

func savedTargetOf(t *target) *savedTarget {
	return &savedTarget{
		Name: t.Name, Scaling: savedScaling{t.Scaling.Origin, t.Scaling.Width, t.Scaling.Floor, t.Scaling.Log.Offset},
		Depths: t.Gaps.Factors, Map: savedMap(t.Gaps.Map), Unaided: t.Gaps.Unaided, Ceiling: t.Gaps.Ceiling,
		FieldDoubt: t.Gaps.FieldDoubt, UnaidedDoubt: t.Gaps.UnaidedDoubt, NonNegative: t.NonNegative,
		Span: savedSpan(t.Span), Spread: t.Spread, Importance: t.Importance, Training: savedTrainingOf(t.Training),
	}
}

// value returns the target without its weights.
func (t *savedTarget) value() *target {
	scaling := field.TargetScaling{Origin: t.Scaling.Origin, Width: t.Scaling.Width, Floor: t.Scaling.Floor, Log: tabular.Log{Offset: t.Scaling.LogOffset}}
	gaps := field.Calibration{
		Factors: t.Depths, Map: field.MapCalibration(t.Map), Reach: t.Training.Reach, Unaided: t.Unaided, Ceiling: t.Ceiling,
		FieldDoubt: t.FieldDoubt, UnaidedDoubt: t.UnaidedDoubt,
	}
	return &target{
		Target:      field.Target{Name: t.Name, Scaling: scaling, Spread: t.Spread, Gaps: gaps, Span: field.Span(t.Span)},
		NonNegative: t.NonNegative, Importance: t.Importance, Training: t.Training.value(),
	}
}

func (t *savedTarget) check(features *field.Features) error {
	negative := func(v float64) bool { return v < 0 }
	switch {
	case t == nil:
		return errors.New("it is missing")
	case t.Scaling.Width <= 0:
		return fmt.Errorf("its width is %v", t.Scaling.Width)
	case t.Spread <= 0:
		return fmt.Errorf("its spread is %v", t.Spread)
	case t.Scaling.LogOffset < 0 || t.Scaling.LogOffset > 0 != t.Training.Form.value().Log:
		return fmt.Errorf("its log_offset is %v, and its form %v", t.Scaling.LogOffset, t.Training.Form.value())
	case t.Depths != nil && (len(t.Depths) == 0 || slices.Min(t.Depths) <= 0) || t.Training.Reach < 0:
		return fmt.Errorf("its depth_factors are %v, and its reach %d", t.Depths, t.Training.Reach)
	case t.Map.Errors != nil && (len(t.Map.Errors) == 0 || slices.Min(t.Map.Errors) <= 0 || t.Map.Unit <= 0):
		return fmt.Errorf("its map has the errors %v, and the unit %v", t.Map.Errors, t.Map.Unit)
	case min(t.Unaided, t.Ceiling, t.FieldDoubt, t.UnaidedDoubt) < 0:
		return fmt.Errorf("its unaided_sd, largest_sd and doubts are %v", []float64{t.Unaided, t.Ceiling, t.FieldDoubt, t.UnaidedDoubt})
	}
	if s, width := t.Span, features.Width(field.Form{}); s.Slope != nil && (len(s.Low) != width || len(s.High) != width || len(s.Slope) != width) {
		return fmt.Errorf("its span is not of %d features", width)
	}
	if inputs := features.Width(field.Form(t.Training.MeanForm.value())); len(t.Importance) != inputs || slices.ContainsFunc(t.Importance, negative) {
		return fmt.Errorf("its importance is not %d numbers from 0 up", inputs)
	}
	return t.Training.check()
}

// version returns the oldest version of the format whose readers make the same predictions from m.
func (m *manifest) version() int {
	newer := func(t *savedTarget) bool {
		return t.Depths != nil || slices.ContainsFunc(t.Span.Slope, func(slope float64) bool { return slope > 0 }) ||
			max(t.Ceiling, t.FieldDoubt, t.UnaidedDoubt) > 0 || t.Training.Form != nil || t.Training.MeanForm != nil
	}
	if slices.ContainsFunc(m.Targets, newer) || m.Table != nil && m.Table.Layout.Version() > 1 {
		return 2
	}
	return 1
}

type savedTraining struct {
	Name       string           `json:"name"`
	Labels     int              `json:"labels"`
	Gates      int              `json:"gates"`
	Penalty    float64          `json:"penalty"`
	Fits       int              `json:"fits"`
	Mean       Mean             `json:"mean"`
	Form       savedForm        `json:"form,omitempty"`
	MeanForm   savedForm        `json:"mean_form,omitempty"`
	Reach      int              `json:"reach,omitempty"`
	Validation string           `json:"validation,omitempty"`
	Candidates []savedCandidate `json:"candidates,omitempty"`
	Iterations int              `json:"iterations"`
	Cost       float64          `json:"cost"`
	Curve      []float64        `json:"curve,omitempty"`
}

type savedCandidate struct {
	Mean          Mean      `json:"mean"`
	Gates         int       `json:"gates"`
	Penalty       float64   `json:"penalty"`
	Form          savedForm `json:"form,omitempty"`
	RMSE          float64   `json:"rmse"`
	LogLikelihood float64   `json:"log_likelihood"`
	Best          bool      `json:"best"`
}

func savedTrainingOf(r TargetResult) savedTraining {
	return savedTraining{
		Form: r.Form.names(), MeanForm: r.MeanForm.names(), Reach: r.Reach,
		Name: r.Name, Labels: r.Labels, Gates: r.Gates, Penalty: r.Penalty, Fits: r.Fits, Mean: r.Mean,
		Validation: r.Validation, Iterations: r.Iterations, Cost: r.Cost, Curve: r.Curve,
		Candidates: saved.Each(r.Candidates, func(c Candidate) savedCandidate {
			return savedCandidate{c.Mean, c.Gates, c.Penalty, c.Form.names(), c.RMSE, c.LogLikelihood, c.Best}
		}),
	}
}

func (r savedTraining) value() TargetResult {
	return TargetResult{
		Form: r.Form.value(), MeanForm: r.MeanForm.value(), Reach: r.Reach,
		Name: r.Name, Labels: r.Labels, Gates: r.Gates, Penalty: r.Penalty, Fits: r.Fits, Mean: r.Mean,
		Validation: r.Validation, Iterations: r.Iterations, Cost: r.Cost, Curve: r.Curve,
		Candidates: saved.Each(r.Candidates, func(c savedCandidate) Candidate {
			return Candidate{c.Mean, c.Gates, c.Penalty, c.Form.value(), c.RMSE, c.LogLikelihood, c.Best}
		}),
	}
}

func (r savedTraining) check() error {
	if r.Labels < 0 || r.Gates < 0 || r.Penalty < 0 || r.Fits < 0 || r.Iterations < 0 {
		return fmt.Errorf("its training has %d labels, %d gates, penalty %v, %d fits and %d iterations", r.Labels, r.Gates, r.Penalty, r.Fits, r.Iterations)
	}
	for i, c := range r.Candidates {
		if c.RMSE < 0 || c.Gates < 0 || c.Penalty < 0 {
			return fmt.Errorf("its candidate %d has rmse %v, %d gates and penalty %v", i, c.RMSE, c.Gates, c.Penalty)
		}
	}
	return nil
}

type savedTable struct {
	Encoder     *saved.Encoder `json:"encoder"`
	Layout      saved.Layout   `json:"layout"`
	Node        string         `json:"node,omitempty"`
	Grid        []string       `json:"grid,omitempty"`
	Coordinates []string       `json:"coordinates,omitempty"`
}

func savedTableOf(s *frame.Schema) *savedTable {
	if s == nil {
		return nil
	}
	return &savedTable{Encoder: new(saved.EncoderOf(*s.Encoder)), Layout: saved.LayoutOf(s.Layout), Node: s.Node, Grid: s.Grid, Coordinates: s.Coordinates}
}

func (t *savedTable) value() *frame.Schema {
	if t == nil {
		return nil
	}
	s := &frame.Schema{Layout: t.Layout.Value(), Node: t.Node, Grid: t.Grid, Coordinates: t.Coordinates}
	if t.Encoder != nil {
		s.Encoder = new(t.Encoder.Value())
	}
	return s
}
