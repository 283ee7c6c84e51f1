// Package format is the NSSM's file, which docs/nssm.md describes. The types of manifest.go are the format, and serve
// nothing else: a JSON name never changes. Where a working type converts to one, a change to it stops the build here.
package format

import (
	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/layers"
	"github.com/seawhip/seawhip/models/internal/saved"
)

// Kind is that of a model, and of a checkpoint too, in the newest version that can be read.
var Kind = archive.Kind{Name: "nssm", Version: 2}

// Manifest is the JSON part of a file.
type Manifest struct {
	Columns *saved.Columns `json:"columns,omitempty"`
	Summary summary        `json:"summary,omitzero"`
	Fits    []member       `json:"fits,omitempty"`
	Search  *searchState   `json:"search,omitempty"` // in a checkpoint
	Alarms  *alarms        `json:"alarms,omitempty"`
	// Each, if not nil, holds a model for each sequence, and the other fields are empty.
	Each []Manifest `json:"each,omitempty"`
}

// Kind returns the kind in the oldest version that holds the content, so that older programs open all that they would read right.
func (content Manifest) Kind() archive.Kind {
	version := content.Columns.Version()
	if s := content.Summary; content.Each != nil || s.Gate > 0 || s.Scaling.LogOffset != nil { // only the plain model has no gate, and it has none of the rest
		version = 2
	}
	for _, fit := range content.Fits {
		if fit.Architecture.Regimes > 0 {
			version = 2
		}
	}
	return archive.Kind{Name: Kind.Name, Version: version}
}

type alarms struct {
	Lag           int     `json:"lag"`
	LastingWeight float64 `json:"lasting_weight"`
}

type summary struct {
	Scaling    scaling     `json:"scaling"`
	Trend      *trend      `json:"trend,omitempty"`
	Plain      bool        `json:"plain,omitempty"`
	InputRange box         `json:"input_range"`
	LongRun    []component `json:"long_run"`
	Spread     []knot      `json:"spread,omitempty"`
	Report     *report     `json:"report,omitempty"`

	Seasons       []float64      `json:"seasons,omitempty"`
	Base          []linear       `json:"base,omitempty"`
	RestSD        []float64      `json:"rest_sd,omitempty"`
	Gate          float64        `json:"gate,omitempty"`
	NeverNegative []bool         `json:"never_negative,omitempty"`
	Regimes       []saved.Regime `json:"regimes,omitempty"`
}

type scaling struct {
	Centre      []float64 `json:"centre"`
	Scale       []float64 `json:"scale"`
	Active      []int     `json:"active"`
	InputCentre []float64 `json:"input_centre"`
	InputScale  []float64 `json:"input_scale"`
	LogOffset   []float64 `json:"log_offset,omitempty"`
	Relative    []float64 `json:"relative,omitempty"`
	LogHighest  []float64 `json:"log_highest,omitempty"`
}

type linear struct {
	Blocks      []block   `json:"blocks"`
	Direct      []float64 `json:"direct"`
	Drive       []float64 `json:"drive"`
	Bent        []int     `json:"bent,omitempty"`
	Delayed     []float64 `json:"delayed,omitempty"`
	Persistence float64   `json:"persistence,omitempty"`
	NoiseSD     float64   `json:"noise_sd"`
	Memory      float64   `json:"memory"`
	Settled     float64   `json:"settled"`
}

type block struct {
	Transition [4]float64 `json:"transition"`
	ProcessSD  [2]float64 `json:"process_sd"`
	StartSD    [2]float64 `json:"start_sd"`
}

type trend struct {
	Channels []int     `json:"channels"`
	LevelSD  []float64 `json:"level_sd"`
	Slope    []float64 `json:"slope"`
	SlopeSD  []float64 `json:"slope_sd"`
	Wander   []float64 `json:"wander"`
}

type box struct {
	Centre []float64 `json:"centre"`
	Radius []float64 `json:"radius"`
}

type component struct {
	Weight float64   `json:"weight"`
	Mean   []float64 `json:"mean"`
	Cov    []float64 `json:"cov"`
}

type knot struct {
	Lead   int     `json:"lead"`
	Factor float64 `json:"factor"`
}

type report struct {
	Status      string      `json:"status"`
	Iterations  int         `json:"iterations"`
	Cost        float64     `json:"cost"`
	Horizon     int         `json:"horizon"`
	Error       float64     `json:"error"`
	LinearError float64     `json:"linear_error"`
	MeanError   float64     `json:"mean_error"`
	Candidates  []candidate `json:"candidates"`
	Notes       []string    `json:"notes,omitempty"`

	HeldOut            int     `json:"held_out,omitempty"`
	Season             int     `json:"season,omitempty"`
	NaiveError         float64 `json:"naive_error,omitempty"`
	SeasonalNaiveError float64 `json:"seasonal_naive_error,omitempty"`
}

type candidate struct {
	States     int     `json:"states"`
	Hidden     int     `json:"hidden"`
	Linear     bool    `json:"linear"`
	Iterations int     `json:"iterations"`
	Cost       float64 `json:"cost"`
	Error      float64 `json:"error"`
	Weight     float64 `json:"weight"`
	Kind       string  `json:"kind,omitempty"`
	Form       string  `json:"form,omitempty"`
}

type member struct {
	Architecture architecture `json:"architecture,omitzero"`
	Tuning       tuning       `json:"tuning"`

	Kind   string   `json:"kind,omitempty"` // none: a network
	Form   string   `json:"form,omitempty"`
	Linear []linear `json:"linear,omitempty"`
}

type architecture struct {
	Outputs           int               `json:"outputs"`
	Inputs            int               `json:"inputs"`
	States            int               `json:"states"`
	ObservationHidden int               `json:"observation_hidden"`
	DynamicsHidden    int               `json:"dynamics_hidden"`
	ObservationLinear bool              `json:"observation_linear"`
	DynamicsLinear    bool              `json:"dynamics_linear"`
	Rule              layers.MomentRule `json:"rule"`
	KnownNoise        []float64         `json:"known_noise,omitempty"`
	NoiseFloor        float64           `json:"noise_floor"`
	ProcessFloor      float64           `json:"process_floor"`
	Regimes           int               `json:"regimes,omitempty"`
}

type tuning struct {
	Weight    float64     `json:"weight"`
	Summary   fitSummary  `json:"summary,omitzero"`
	Visited   box         `json:"visited,omitzero"`
	Regions   []component `json:"regions,omitempty"`
	PathNoise float64     `json:"path_noise,omitempty"`
	Mute      bool        `json:"mute,omitempty"`
}

type fitSummary struct {
	Steps            int   `json:"steps"`
	Terms            terms `json:"terms"`
	States           usage `json:"states"`
	ObservationUnits usage `json:"observation_units"`
	DynamicsUnits    usage `json:"dynamics_units"`
}

type terms struct {
	Observations float64 `json:"observations"`
	Transitions  float64 `json:"transitions"`
	FirstStates  float64 `json:"first_states"`
	Priors       float64 `json:"priors"`
	Entropy      float64 `json:"entropy"`
}

type usage struct {
	InUse int `json:"in_use"`
	Total int `json:"total"`
}

type searchState struct {
	Version  int `json:"version"`
	Identity struct {
		Data     string `json:"data"`
		Settings string `json:"settings"`
	} `json:"identity"`
	Trials  []trial `json:"trials"`
	Round   int     `json:"round"`
	Running []int   `json:"running"`
}

// A trial's design follows from the settings, so a checkpoint need not hold it.
type trial struct {
	Iterations int       `json:"iterations"`
	Cost       float64   `json:"cost"`
	Error      float64   `json:"error"`
	Judged     int       `json:"judged"`
	Best       *snapshot `json:"best,omitempty"`
}

type snapshot struct {
	Iterations int     `json:"iterations"`
	Cost       float64 `json:"cost"`
	Error      float64 `json:"error"`
	Floor      float64 `json:"floor"` // under the observation noise
	Tuning     tuning  `json:"tuning"`
}
