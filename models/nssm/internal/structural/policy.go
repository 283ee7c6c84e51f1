// Package structural fits an output's level, slope and seasons, and a short autoregression beside them, as linear
// states. The cost is the Kalman layer's likelihood, with weak priors that keep a short series from a degenerate fit.
package structural

// Policy holds the constants of finding seasons and of fitting. The search gives their values, and the reasons.
type Policy struct {
	LeastCycles, LeastFoundCycles    float64 // of a season in a sequence: one that is named, and one that is searched for
	LongestFound                     int
	LeastCorrelation                 float64
	LeastSearchedRows                int
	MostTestedRows, MostSearchedRows int
	Neighbours                       int     // frequencies in a peak's background
	CalendarLevel, FoundLevel        float64 // of significance
	TestedHarmonics                  int
	ShortSeason                      float64 // up to this period every harmonic is kept
	LeastPeak, LeastOfDoubt          float64 // a harmonic's variance, as multiples of chance's: to be kept, and as its prior
	HighestHarmonic, MostHarmonics   int

	FittedHarmonics int     // in the likelihood; weaker ones are taken from the data first
	Work            float64 // rows times the cube of the states, in one evaluation
	MostRows        int
	Iterations      int
	// The priors are log-normal, in units of a typical step's size.
	Noise, Level, SlowLevel, Slope, SlopeStart, Short, Season Prior
	LeastDamping, MostDamping                                 float64
	Effect                                                    float64 // the prior sd of an input's
	RowsPerBend                                               int
	Delay                                                     Prior   // of their delayed effect, in steps
	LeastNoise, LevelStart                                    float64 // in units of the output's spread
	Memory, Settled                                           float64 // as in ssm.Linear; the latter as a multiple of the typical variance
}

// A Prior has a median, and the standard deviation of the logarithm.
type Prior struct{ Median, LogSD float64 }
