package format

import (
	"cmp"
	"fmt"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/mixture"
	"github.com/seawhip/seawhip/models/internal/alarm"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
	"github.com/seawhip/seawhip/models/internal/ssm"
	"github.com/seawhip/seawhip/models/internal/tabular"
	"github.com/seawhip/seawhip/models/nssm/internal/search"
	"github.com/seawhip/seawhip/models/nssm/internal/trained"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// A Model is all that a model file holds.
type Model struct {
	Trained *trained.Model
	Memory  seriestable.Memory
	Report  *search.Report     // may be nil
	Alarms  *alarm.Calibration // likewise
	// Each, if not nil, holds a model for each sequence, and the other fields are empty.
	Each []Model
}

func memberPrefix(i int) string { return fmt.Sprintf("fits/%d/", i) }

const alarmScores = "alarms/scores"

// Pack returns the content of the model's file.
func (m Model) Pack() (Manifest, *archive.Arrays) {
	arrays := &archive.Arrays{}
	if m.Each != nil {
		return m.packEach(arrays), arrays
	}
	return m.pack(arrays, ""), arrays
}

func (m Model) pack(arrays *archive.Arrays, prefix string) Manifest {
	t := m.Trained
	content := Manifest{Columns: saved.ColumnsOf(m.Memory.Schema), Summary: summary{
		Scaling: packScaling(t.Scaling), Trend: (*trend)(t.Trend), Plain: t.Plain, InputRange: box(t.InputRange), LongRun: packMixture(t.LongRun),
		Spread: saved.Each(t.Spread, func(k trained.Knot) knot { return knot(k) }), Report: packReport(m.Report),
		Seasons: t.Seasons, Base: packLinear(t.Base), RestSD: t.RestSD, Gate: t.Gate, NeverNegative: t.NeverNegative,
		Regimes: saved.Each(t.Described, saved.RegimeOf),
	}}
	for i, fit := range t.Members {
		packed := member{Tuning: packTuning(fit), Form: fit.Form, Linear: packLinear(fit.Linear)}
		if fit.Kind != trained.Network {
			packed.Kind = trained.KindNames.Of(fit.Kind)
		}
		if fit.Posterior != nil {
			packed.Architecture = architecture(fit.Posterior.Architecture)
			fit.Posterior.Store(arrays, prefix+memberPrefix(i))
		}
		content.Fits = append(content.Fits, packed)
	}
	m.Memory.Tails.Store(arrays, prefix+"tails/")
	if a := m.Alarms; a != nil {
		content.Alarms = &alarms{a.Lag, a.LastingWeight}
		arrays.PutFloats(prefix+alarmScores, a.Scores)
	}
	return content
}

// Unpack returns the model in a file, once it is sure that its parts agree.
func (content Manifest) Unpack(file *archive.File) (Model, error) {
	if len(content.Each) > 0 {
		return content.unpackEach(file)
	}
	return content.unpack(file, "")
}

func (content Manifest) unpack(file *archive.File, prefix string) (m Model, err error) {
	if len(content.Fits) == 0 {
		return m, file.Damaged("it holds no fit")
	}
	s := content.Summary
	m.Trained = &trained.Model{
		Scaling: s.Scaling.unpack(), Trend: (*ssm.Trend)(s.Trend), Plain: s.Plain, InputRange: ssm.Box(s.InputRange),
		LongRun: unpackMixture(s.LongRun), Spread: saved.Each(s.Spread, func(k knot) trained.Knot { return trained.Knot(k) }),
		Seasons: s.Seasons, Base: unpackLinear(s.Base), RestSD: s.RestSD, Gate: s.Gate, NeverNegative: s.NeverNegative,
		Described: saved.Each(s.Regimes, saved.Regime.Value),
	}
	for i, fit := range content.Fits {
		member, err := fit.unpack(file, prefix+memberPrefix(i))
		if err != nil {
			return m, err
		}
		m.Trained.Members = append(m.Trained.Members, member)
	}
	m.Memory.Schema = content.Columns.Value()
	if m.Memory.Tails, err = series.Load(file, prefix+"tails/", len(s.Scaling.Centre), len(s.Scaling.InputCentre)); err != nil {
		return m, err
	}
	if a := content.Alarms; a != nil {
		m.Alarms = &alarm.Calibration{Lag: a.Lag, LastingWeight: a.LastingWeight}
		if m.Alarms.Scores, err = file.Floats(prefix+alarmScores, -1); err != nil {
			return m, err
		}
	}
	m.Report, err = s.Report.unpack()
	if err := cmp.Or(err, m.Alarms.Check(), m.Trained.Check(), m.Memory.Schema.Check(m.Memory.Tails)); err != nil {
		return m, file.Damaged("%w", err)
	}
	return m, nil
}

func (m member) unpack(file *archive.File, prefix string) (out *trained.Member, err error) {
	out = m.Tuning.unpack(nil)
	if err := trained.KindNames.Parse(&out.Kind, cmp.Or(m.Kind, "network")); err != nil {
		return nil, file.Damaged("a fit's kind: %w", err)
	}
	if out.Form = m.Form; out.Kind == trained.Structural {
		out.Linear = unpackLinear(m.Linear)
		return out, nil
	}
	out.Posterior, err = variational.Load(file, prefix, variational.Architecture(m.Architecture))
	return out, err
}

func packScaling(s series.Scaling) scaling {
	return scaling{s.Centre, s.Scale, s.Active, s.InputCentre, s.InputScale, saved.Each(s.Log, func(l tabular.Log) float64 { return l.Offset }), s.Relative, s.Highest}
}

func (s scaling) unpack() series.Scaling {
	return series.Scaling{
		Centre: s.Centre, Scale: s.Scale, Active: s.Active, InputCentre: s.InputCentre, InputScale: s.InputScale,
		Log: saved.Each(s.LogOffset, func(offset float64) tabular.Log { return tabular.Log{Offset: offset} }), Relative: s.Relative, Highest: s.LogHighest,
	}
}

func packLinear(models []ssm.Linear) []linear {
	return saved.Each(models, func(l ssm.Linear) linear {
		return linear{saved.Each(l.Blocks, func(b ssm.Block) block { return block(b) }), l.Direct, l.Drive, l.Bent, l.Delayed, l.Persistence, l.NoiseSD, l.Memory, l.Settled}
	})
}

func unpackLinear(models []linear) []ssm.Linear {
	return saved.Each(models, func(l linear) ssm.Linear {
		return ssm.Linear{
			Blocks: saved.Each(l.Blocks, func(b block) ssm.Block { return ssm.Block(b) }),
			Direct: l.Direct, Drive: l.Drive, Bent: l.Bent, Delayed: l.Delayed, Persistence: l.Persistence, NoiseSD: l.NoiseSD, Memory: l.Memory, Settled: l.Settled,
		}
	})
}

func packMixture(m mixture.Mixture) []component {
	return saved.Each(m, func(c mixture.Component) component { return component(c) })
}

func unpackMixture(components []component) mixture.Mixture {
	return saved.Each(components, func(c component) mixture.Component { return mixture.Component(c) })
}

func packTuning(m *trained.Member) tuning {
	s := m.Summary
	return tuning{
		Weight: m.Weight, Mute: m.Mute, Visited: box(m.Visited), Regions: packMixture(m.Regions), PathNoise: m.PathNoise,
		Summary: fitSummary{s.Steps, terms(s.Terms), usage(s.States), usage(s.ObservationUnits), usage(s.DynamicsUnits)},
	}
}

func (t tuning) unpack(posterior *variational.Posterior) *trained.Member {
	s := t.Summary
	return &trained.Member{
		Posterior: posterior, Weight: t.Weight, Mute: t.Mute, Visited: ssm.Box(t.Visited), Regions: unpackMixture(t.Regions), PathNoise: t.PathNoise,
		Summary: variational.Summary{
			Steps: s.Steps, Terms: variational.Terms(s.Terms), States: variational.Usage(s.States),
			ObservationUnits: variational.Usage(s.ObservationUnits), DynamicsUnits: variational.Usage(s.DynamicsUnits),
		},
	}
}

func packReport(r *search.Report) *report {
	if r == nil {
		return nil
	}
	return &report{
		Status: fit.StatusNames[fit.Status]().Of(r.Status), Iterations: r.Iterations, Cost: r.Cost,
		Horizon: r.Horizon, Error: r.Error, LinearError: r.LinearError, MeanError: r.MeanError,
		HeldOut: r.HeldOut, Season: r.Season, NaiveError: r.NaiveError, SeasonalNaiveError: r.SeasonalNaiveError,
		Candidates: saved.Each(r.Candidates, func(c search.Candidate) candidate { return candidate(c) }), Notes: r.Notes,
	}
}

func (r *report) unpack() (*search.Report, error) {
	if r == nil {
		return nil, nil
	}
	out := &search.Report{
		Iterations: r.Iterations, Cost: r.Cost, Horizon: r.Horizon, Error: r.Error, LinearError: r.LinearError, MeanError: r.MeanError,
		HeldOut: r.HeldOut, Season: r.Season, NaiveError: r.NaiveError, SeasonalNaiveError: r.SeasonalNaiveError,
		Candidates: saved.Each(r.Candidates, func(c candidate) search.Candidate { return search.Candidate(c) }), Notes: r.Notes,
	}
	return out, fit.StatusNames[fit.Status]().Parse(&out.Status, r.Status)
}
