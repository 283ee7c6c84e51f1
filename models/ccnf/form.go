package ccnf

import (
	"cmp"
	"strings"

	"github.com/seawhip/seawhip/internal/enum"
)

// Form says what a model has beyond the paper's CCNF, which is the zero Form.
type Form struct {
	// Residual: the edges act on what the gates leave of the labels, as in kriging.
	Residual bool `json:"residual,omitempty"`
	// Curvature: each similarity type also resists bending, so the field is smooth nearby and rough far off.
	Curvature bool `json:"curvature,omitempty"`
	// LabelNoise: a label is a noisy reading of the field.
	LabelNoise bool `json:"label_noise,omitempty"`
	// DistanceWeights: knn edges weigh by the inverse square of their length.
	DistanceWeights bool `json:"distance_weights,omitempty"`
	// Indicators: the gates are told which features were missing, and filled in.
	Indicators bool `json:"indicators,omitempty"`
	// Neighbourhood: the gates also see the neighbours' mean features, and the node's degrees.
	Neighbourhood bool `json:"neighbourhood,omitempty"`
	// Log: the target is modelled on a log scale. See [Columns.Log].
	Log bool `json:"log,omitempty"`
}

// parts lists the fields, in the order of formNames.
func (f *Form) parts() []*bool {
	return []*bool{&f.Residual, &f.Curvature, &f.LabelNoise, &f.DistanceWeights, &f.Indicators, &f.Neighbourhood, &f.Log}
}

// formNames are part of the file format.
var formNames = []string{"residual", "curvature", "label-noise", "distance-weights", "indicators", "neighbourhood", "log"}

func (f Form) names() (names []string) {
	for i, has := range f.parts() {
		if *has {
			names = append(names, formNames[i])
		}
	}
	return names
}

// String lists the parts, as in "residual, label-noise", or is "plain".
func (f Form) String() string { return cmp.Or(strings.Join(f.names(), ", "), "plain") }

// Choice fixes one part of a model's [Form], or leaves it to validation.
type Choice int

// The choices.
const (
	Auto Choice = iota
	On
	Off
)

var choiceNames = enum.Names[Choice]{"auto", "on", "off"}

// String returns "auto", "on" or "off".
func (c Choice) String() string { return choiceNames.Of(c) }

// MarshalText implements [encoding.TextMarshaler].
func (c Choice) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Choice) UnmarshalText(text []byte) error { return choiceNames.Parse(c, string(text)) }

// choices is in the order of formNames. The log scale is fixed elsewhere.
func (c *Config) choices() []Choice {
	return []Choice{c.Residual, c.Curvature, c.LabelNoise, c.DistanceWeights, c.Indicators, c.Neighbourhood, Auto}
}

// fixedParts returns what the model must have, and what it must not.
func (c *Config) fixedParts() (on, off Form) {
	for i, choice := range c.choices() {
		*on.parts()[i], *off.parts()[i] = choice == On, choice == Off || choice == Auto && c.Plain
	}
	return on, off
}
