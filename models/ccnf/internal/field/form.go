package field

// Form says what a model has beyond the paper's CCNF. It has the fields of ccnf.Form, which describes them.
type Form struct {
	Residual, Curvature, LabelNoise bool
	DistanceWeights                 bool
	Indicators, Neighbourhood       bool
	Log                             bool
}

// Multiscale reports whether the field has any of the terms that the paper's lacks.
func (f Form) Multiscale() bool { return f.Residual || f.Curvature || f.LabelNoise }

// Inputs returns the part of the form that decides the gates' inputs.
func (f Form) Inputs() Form { return Form{Indicators: f.Indicators, Neighbourhood: f.Neighbourhood} }
