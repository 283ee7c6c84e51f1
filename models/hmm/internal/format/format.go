// Package format is the HMM's file. A JSON name never changes, and a file that an older release would misread
// gets a higher version.
package format

import (
	"cmp"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/hmm/internal/search"
	"github.com/seawhip/seawhip/models/internal/cdhmm"
	"github.com/seawhip/seawhip/models/internal/fit"
	"github.com/seawhip/seawhip/models/internal/regimes"
	"github.com/seawhip/seawhip/models/internal/saved"
	"github.com/seawhip/seawhip/models/internal/series"
	"github.com/seawhip/seawhip/models/internal/seriestable"
)

// Kind is that of a model, and of a checkpoint, which is the best model so far with the search.
var Kind = archive.Kind{Name: "hmm", Version: 1}

// Manifest is the JSON part of a file.
type Manifest struct {
	Columns     *saved.Columns `json:"columns,omitempty"`
	Labels      string         `json:"labels,omitempty"`
	Scaling     scaling        `json:"scaling"`
	Lags        int            `json:"lags"`
	Regressors  int            `json:"regressors"`
	LeftToRight bool           `json:"left_to_right,omitempty"`
	Correlated  bool           `json:"correlated,omitempty"`
	Price       float64        `json:"price,omitempty"`
	Regimes     []saved.Regime `json:"regimes"`
	Report      report         `json:"report"`
	Search      *searchState   `json:"search,omitempty"`
}

type scaling struct {
	Centre      []float64 `json:"centre"`
	Scale       []float64 `json:"scale"`
	Active      []int     `json:"active"`
	InputCentre []float64 `json:"input_centre"`
	InputScale  []float64 `json:"input_scale"`
}

type report struct {
	Status     string             `json:"status"`
	Iterations int                `json:"iterations"`
	Cost       float64            `json:"cost"`
	Candidates []search.Candidate `json:"candidates"`
	Notes      []string           `json:"notes,omitempty"`
}

// A Model is all that a model file holds.
type Model struct {
	search.Model
	Memory seriestable.Memory
	Labels string // the column of them in training
}

// Pack returns the content of the model's file.
func (m Model) Pack() (Manifest, *archive.Arrays) {
	arrays, d, r, s := &archive.Arrays{}, m.Design, m.Report, m.Scaling
	saved.StoreParams(arrays, "posterior/", m.Params())
	arrays.PutFloats("design/centre", d.Centre)
	arrays.PutFloats("design/whiten", d.Whiten.Data)
	arrays.PutFloats("design/lag_covariance", d.LagCov.Data)
	m.Memory.Tails.Store(arrays, "tails/")
	return Manifest{
		Columns: saved.ColumnsOf(m.Memory.Schema), Labels: m.Labels, Scaling: scaling{s.Centre, s.Scale, s.Active, s.InputCentre, s.InputScale},
		Lags: d.Lags, Regressors: m.Regressors, LeftToRight: m.LeftToRight, Correlated: m.Correlated, Price: m.Chain.Price,
		Regimes: saved.Each(m.Described, saved.RegimeOf),
		Report: report{
			Status: fit.StatusNames[fit.Status]().Of(r.Status), Iterations: r.Iterations, Cost: r.Cost, Notes: r.Notes,
			Candidates: r.Candidates,
		},
	}, arrays
}

// Unpack returns the model in a file, once it is sure that its parts agree.
func (content Manifest) Unpack(file *archive.File) (m Model, err error) {
	r, s := content.Report, content.Scaling
	m.Labels, m.Memory.Schema, m.Described = content.Labels, content.Columns.Value(), saved.Each(content.Regimes, saved.Regime.Value)
	m.Scaling = series.Scaling{Centre: s.Centre, Scale: s.Scale, Active: s.Active, InputCentre: s.InputCentre, InputScale: s.InputScale}
	m.Report = search.Report{Iterations: r.Iterations, Cost: r.Cost, Candidates: r.Candidates, Notes: r.Notes}
	if m.Memory.Tails, err = series.Load(file, "tails/", len(s.Centre), len(s.InputCentre)); err != nil {
		return m, err
	}
	if err := cmp.Or(
		m.Scaling.Check(), m.Memory.Schema.Check(m.Memory.Tails), regimes.Check(m.Described, len(m.Described), len(s.Centre)),
		fit.StatusNames[fit.Status]().Parse(&m.Report.Status, r.Status),
	); err != nil {
		return m, file.Damaged("%w", err)
	}
	m.Fit, err = content.unpackFit(file)
	return m, err
}

func (content Manifest) unpackFit(file *archive.File) (f search.Fit, err error) {
	a := cdhmm.Architecture{
		Regimes: len(content.Regimes), Outputs: len(content.Scaling.Active), Regressors: content.Regressors,
		LeftToRight: content.LeftToRight, Correlated: content.Correlated,
	}
	lagged := min(content.Lags, search.MostRegressors+1) * a.Outputs
	width := lagged + len(content.Scaling.InputCentre)
	if a.Regimes < 1 || a.Regimes > regimes.Max || lagged < 0 || width > search.MostRegressors || a.Regressors < 0 || a.Regressors > width ||
		content.Price < 0 || content.Price > regimes.MaxPrice {
		return f, file.Damaged("a model cannot have %d regimes, %d lags, %d regressors and the price %g", a.Regimes, content.Lags, a.Regressors, content.Price)
	}
	if a.Correlated && (a.Outputs < 2 || a.Outputs > search.MostCorrelated) {
		return f, file.Damaged("the noise of %d outputs cannot be correlated", a.Outputs)
	}
	// The sizes are only claims until the file is seen to hold that much.
	if shape := file.Shape("posterior/weights/mean"); a.Regressors > 0 && !slices.Equal(shape, []int{a.Regimes * a.Outputs, a.Regressors}) {
		return f, file.Damaged("its weights have the shape %v, which is not the model's", shape)
	}
	centre, centreErr := saved.Finite(file, "design/centre", width)
	whiten, whitenErr := saved.Finite(file, "design/whiten", a.Regressors*width)
	cov, covErr := saved.Finite(file, "design/lag_covariance", lagged*lagged)
	f.Posterior, err = cdhmm.NewPosterior(a)
	if err := cmp.Or(centreErr, whitenErr, covErr, err); err != nil {
		return f, err
	}
	f.Design = &cdhmm.Design{Lags: content.Lags, Centre: centre, Whiten: dense.View(whiten, a.Regressors, width), LagCov: dense.View(cov, lagged, lagged)}
	f.Chain.Price = content.Price
	if err := saved.LoadParams(file, "posterior/", f.Params()); err != nil {
		return f, err
	}
	if chain := f.Chain.Markov(); !kernel.AllFinite(chain.First) || !kernel.AllFinite(chain.Next.Data) {
		return f, file.Damaged("the probabilities of its regimes are not finite")
	}
	return f, nil
}
