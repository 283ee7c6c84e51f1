// Package heldout judges an NSSM's fits by their forecasts of steps that they have not learned from. It measures
// their errors and those of the baselines, and finds the weights and the spread that those steps call for.
package heldout

// Policy holds the constants of judging. The search gives their values, and the reasons.
type Policy struct {
	MostOrigins, MostPanelOrigins, MostLeads int
	LeadSpacing                              float64
	PathsPerOrigin                           int
	// A filter starts so many steps before an origin: without a level, and with one.
	RunUp, TrendRunUp, SeasonsOfRunUp              int
	SurpriseWindows, SurpriseWindow, SettlingSteps int

	StackingTrust, Outclassed float64

	PriorSpread, PriorMisses, LeastSpread, MostSpread float64
	PooledLeads                                       int
}
