package search

import (
	"github.com/seawhip/seawhip/models/internal/cdhmm"
	"github.com/seawhip/seawhip/models/nssm/internal/heldout"
	"github.com/seawhip/seawhip/models/nssm/internal/start"
	"github.com/seawhip/seawhip/models/nssm/internal/structural"
	"github.com/seawhip/seawhip/models/nssm/internal/trend"
	"github.com/seawhip/seawhip/models/nssm/internal/variational"
)

// Every constant by which the NSSM's defaults are chosen. Noise levels and errors are in standard units.

// Version goes up with any change here or to the search, after which older checkpoints open only as models.
const Version = 6

// The data.
const (
	// Fewer steps than these, in all and for each state asked for, cannot tell dynamics from noise.
	leastSteps, stepsForEachState = 10, 3
	// A known noise level beyond this multiple of its output's spread, or its inverse, is a slip of the unit.
	mostNoiseRatio = 1e9
	// Without floors a channel that can be fitted exactly takes the cost to −∞.
	noiseFloor, processFloor = 1e-3, 1e-3
)

// What is held out, and what is set aside.
const (
	oneHeldIn = 5 // sequences, or steps at the end of each: enough to judge by, and little enough to catch up on afterwards
	// Once enoughHeld values are held out, more would teach more than they judge, and the share falls, to half at most.
	enoughHeld = 1000
	// Sequences have their own level if a typical one has under ownLevel of the spread of all, and their own scale
	// if the spreads of the widest and the narrowest tenth are ownScale apart. Runs of one system stay within both.
	ownLevel, ownScale = 0.33, 6
	// Real errors have heavier tails than a Gaussian's, but seldom reach this many standard deviations.
	gate = 8
	// A logarithm is tried if the largest value is leastLogRange times the smallest. It is kept if it makes the
	// steps likelier, and has at most logTolerance times the held-out error, which is the noisier evidence.
	// The log of an error is in nats too, so each nat that it gains at a step excuses another factor of e.
	leastLogRange, logTolerance = 1.3, 1.1
)

// structuralForms are tried in this order. The first fewestForms cover the others, and serve where fits are dear;
// but on a short series the average of the simple ones is hard to beat (Petropoulos and Svetunkov 2020).
var structuralForms = []structural.Form{
	{Slope: structural.DampedSlope, Short: true, Seasonal: true},
	{Short: true, Seasonal: true},
	{Slope: structural.SteadySlope, Seasonal: true},
	{Slope: structural.DampedSlope, Seasonal: true},
	{Seasonal: true},
}

// bentForm joins them if an input is a quantity. A bend that is learned within the data is often wrong beyond them,
// so it goes under the networks only if the straight forms are clearly worse.
var bentForm = structural.Form{Short: true, Seasonal: true, Bent: true}

const (
	fewestForms, mostOutputsForAllForms, longestForAllForms = 2, 3, 500
	mostSeparate                                            = 12 // outputs with structural models and scales of their own
)

var structuralPolicy = structural.Policy{
	LeastCycles: 2, LeastFoundCycles: 2.5, LongestFound: 1000, LeastCorrelation: 0.15,
	LeastSearchedRows: 30,                             // in fewer, chance makes cycles as clear as real ones
	MostTestedRows:    50_000, MostSearchedRows: 8192, // which bound the time
	Neighbours: 8, // few enough that the spectrum is level across them
	// A season that is searched for has been picked from many, and must stand out further.
	CalendarLevel: 0.02, FoundLevel: 1e-3, TestedHarmonics: 12,
	ShortSeason: 24, LeastPeak: 2.5, LeastOfDoubt: 0.3,
	HighestHarmonic: 120, MostHarmonics: 64, // a filter's step then takes about 20 µs

	FittedHarmonics: 6, Work: 1e7, MostRows: 20_000, Iterations: 60,
	// The medians are a typical business series', and two log units either way let the data overrule them.
	Noise: structural.Prior{Median: 0.4, LogSD: 2}, Level: structural.Prior{Median: 0.5, LogSD: 1.5},
	SlowLevel: structural.Prior{Median: 0.1, LogSD: 1.5}, Short: structural.Prior{Median: 0.5, LogSD: 2},
	Slope: structural.Prior{Median: 0.05, LogSD: 1.5}, SlopeStart: structural.Prior{Median: 0.3, LogSD: 1.5},
	Season:       structural.Prior{Median: 0.05, LogSD: 1.5},
	LeastDamping: 0.8, MostDamping: 0.995,
	Effect: 3, Delay: structural.Prior{Median: 10, LogSD: 1},
	RowsPerBend: 50,                   // since each has three coefficients
	LeastNoise:  1e-4, LevelStart: 10, // their ratio costs a filter ten of its sixteen digits
	Memory: 50, Settled: 3,
}

// The autoregression.
const (
	mostOrder, mostLaggedStates, rowsPerCoefficient = 32, 64, 10
	autoregressionPenalty                           = 1e-2 // hardly any, but enough for collinear inputs
	exactSD                                         = 1e-6 // of the states that only carry the past
)

// Trends under networks that have no base.
var trendPolicy = trend.Policy{
	LeastValues: 24, // in a sequence; fewer say nothing of a trend
	// The inputs must leave Variance of an output, and straight lines at most Residual of that.
	// The last third must then be predicted with at most Gain of the latest level's squared error.
	Variance: 0.2, Residual: 0.6, Gain: 0.8,
	LeastRest: 1e-3, // of an output's spread, which keeps an exact line finite
	LevelSD:   10,   // so wide that a new sequence may start anywhere
}

// The start of a fit.
var startPolicy = start.Policy{
	MostChannels: 32,  // keeps the windows' regressions small
	Forgotten:    0.3, // about 1/e
	// Neighbouring steps and random hidden units are nearly collinear, and need more ridge than a linear term.
	CollinearPenalty: start.Penalty{PerRow: 1e-3, Rows: 100},
	LinearPenalty:    1e-2,
	LeastNoise:       0.05, // a guess that fits too well would freeze the states where they are
	// One start of each kind, and blocks about as long as the window that a state is guessed from.
	Regimes: cdhmm.Contest{Starts: 3, Repairs: 1, Iterations: 10, Nats: 1}, RegimeBlock: 5,
}

// With regimes an iteration is about twice as dear. The regimes' linear terms carry most of the dynamics, and settle soon.
const switchingIterations, switchingTrials, switchingFits = 500, 4, 2

// A state that only carries noise lets regimes follow that noise, so switching fits have these shares of the usual number.
var switchingSizes = []float64{0.5, 0.35, 0.7, 1}

// Small fits learn soonest, so all run for switchingHeat of the iterations.
const leastSwitchingStates, switchingHeat = 3, 0.4

// The sizes of a fit.
const (
	// The usual number of states is a third more than the directions that hold explainedVariance of the outputs,
	// and unseenStates for what one step does not show. Training switches off those that it does not need.
	explainedVariance, unseenStates, mostUsualStates = 0.98, 3, 12
	stepsPerState                                    = 10
	unitsPerState, mostUsualUnits                    = 4, 30
	mostMemory                                       = 200 // steps over which a start's window may be spread
	// A window's taps are 1 + memory / (n · taps) apart, for these n.
	narrowWindow, wideWindow = 16, 3
)

// recipes are tried in this order, as far as the budget goes. They differ in kind, because no one of them
// suits all data and because fits that err differently average well.
var recipes = []struct {
	form form
	// size multiplies the usual number of states.
	size             float64
	predictive, wide bool
}{
	{bothTerms, 1, true, false},
	{hiddenOnly, 1, false, false},
	{linearOnly, 2, false, true},
	{hiddenOnly, 0.8, true, false},
	{bothTerms, 1, false, true},
	{hiddenOnly, 1.3, true, false},
	{linearOnly, 1, true, false},
	{hiddenOnly, 1, false, true},
	{bothTerms, 1.5, true, false},
	{hiddenOnly, 1.3, false, false},
	{bothTerms, 0.6, true, false},
	{hiddenOnly, 1, true, true},
}

// cubicRecipes are like some of those, but with cubic units. Many physical laws are polynomials, and tanh units level off
// beyond the data. They take these places in the order, if the outputs are few enough for a linear observation.
var cubicRecipes = []struct{ place, like int }{{3, 0}, {8, 3}}

const mostCubicOutputs = 3

// delayRecipes start as autoregressions. They take these places in the order, if the channels are few enough.
var delayRecipes = []struct {
	place, states int
	form          form
}{{5, 16, linearOnly}, {13, 8, bothTerms}, {14, 8, linearOnly}}

// The budget, in about seconds of one core of a present-day server, as a function of the sizes alone.
const (
	// An iteration of referenceEffort gets referenceBudget for the whole search. Cheaper ones get less by the
	// square root, and dearer ones more by budgetGrowth, up to mostBudget.
	referenceEffort, referenceBudget, budgetGrowth, mostBudget = 0.006, 65, 0.8, 360
	// A short series can tell little: shortValues get shortBudget, and more values more by the power shortGrowth.
	// With fewer steps than leastForNetworks, a network is trained only on request.
	shortValues, shortBudget, shortGrowth, leastForNetworks = 120, 0.8, 1.6, 40
	// Sequences with scales of their own are not runs of one system, and share less for a network to learn.
	// What a structural model leaves is mostly noise.
	panelShare, restShare = 4, 2
	// One fit may take 1/longestFit of that, and less by fitShrinkage as the data grow.
	longestFit, fitShrinkage = 2.4, 0.35
	// Dynamics take leastIterations to appear at all, and gain little after iterationsPerState, within the other two.
	leastIterations, iterationsPerState, usualIterations, mostIterations = 300, 500, 2500, 6000
	// A trial runs meanRun of the iterations on average, since most drop out. Short fits differ little,
	// so there is one trial at most for every iterationsPerTrial.
	meanRun, iterationsPerTrial = 0.55, 50
	leastTrials, mostTrials     = 4, 16
	// A fit takes more threads as others finish, if it has this much work left.
	worthMoreThreads = 0.25
	// A quick run has a share of the budget.
	quickShare, mostQuickIterations = 6, 1500
	// L-BFGS restarts, and a trial can be saved, after about restartEffort; more often would lose its curvature.
	restartEffort, leastRestart, mostRestart = 10, 50, 1000
	sharedCells                              = 4_000_000 // state values among the trials in memory at once
)

// effort estimates one iteration's work, by a fit to timings.
func effort(a variational.Architecture, steps int) float64 {
	s, f, g, d := float64(a.States), float64(a.ObservationHidden), float64(a.DynamicsHidden), float64(a.Outputs)
	z := s + float64(a.Inputs)
	step := 0.09*s + 0.028*(f+g) + 0.015*d + 0.0003*(g*s*s+f*s*min(d, s+f)+2*z*(s+d+f+g))
	return (100 + step*float64(steps)) * 1e-6
}

// Training.
const (
	// A new fit holds its states, and for longer its priors, while the weights catch up with them.
	// In more training it is the states that must catch up.
	openingIterations, priorsHeld, weightsHeld = 20, 100, 50
	shortestStaged                             = 100 // iterations; a shorter run has not settled enough to be judged on the way
	shortestReplay                             = 500 // iterations; in fewer, a fit whose process noise is set free does not get back to where it was
	longestStep                                = 2   // in any coordinate, most of which are logarithms
	stepsAhead                                 = 32  // longer runs gained little, and diverge more easily
	leastRunning                               = 2   // trials, since the one that leads a round often loses the next
	linearShare                                = 3   // linear fits learn soonest, so they take one place in so many at most
)

// stages describes the rounds of a full search.
//
// The variational cost looks one step ahead. Where the noise is low it spends the networks on small quick detail,
// and lets process noise excuse errors that add up over a forecast. So the later stages lower the process noise and
// hold it, and put a floor under the observation noise: the states must then follow g for many steps at a time.
// Whether that helped is for validation to say, since each trial is kept as it was at its best.
var stages = []struct {
	// end is a share of the iterations, and running of the trials.
	end, running   float64
	floor, tighten float64
}{
	{end: 0.15, running: 1},
	{end: 0.4, running: 0.65},
	{end: 0.6, running: 0.5, floor: 0.03, tighten: 0.5},
	{end: 0.8, running: 0.4, floor: 0.05, tighten: 0.5},
	{end: 1, running: 0.3, floor: 0.07, tighten: 0.5},
}

// Validation.
var heldOutPolicy = heldout.Policy{
	MostOrigins: 96, MostLeads: 16, // enough to rank fits, at a small share of their training
	MostPanelOrigins: 512, // one for each sequence, whose errors differ widely
	LeadSpacing:      1.5, // the power that puts leads closer together near the origin
	PathsPerOrigin:   16,
	RunUp:            48, TrendRunUp: 512, SeasonsOfRunUp: 6, // after which a filter has forgotten where it began
	// The filter's surprise is measured on so many windows, without the steps in which it finds its feet.
	SurpriseWindows: 8, SurpriseWindow: 128, SettlingSteps: 3,

	// The held-out errors count as StackingTrust · n^¼ independent ones at most, for n values:
	// the future differs from the end of the past however long that is.
	StackingTrust: 1.5,
	Outclassed:    2, // nats behind the best fit, by that count

	// No fit counts the doubt about its own form, so with no evidence intervals are widened by PriorSpread.
	// That prior is worth PriorMisses independent errors.
	PriorSpread: 1.15, PriorMisses: 10,
	LeastSpread: 0.75, MostSpread: 5, // a fit that was too vague on the held-out steps may be less so once it has learned them
	PooledLeads: 2, // on each side
}

const (
	// The horizon is half a typical sequence, up to mostHorizon. Without inputs a system is predictable only for a few
	// times its memory, though drift shows only after leastHorizon.
	mostHorizon, leastHorizon, horizonMemories = 256, 64, 8
	// The model must have this share of a baseline's error to count as better, as the held-out steps also chose it.
	clearlyBetter = 0.97
	clearlyWorse  = 1.1
)

// The members.
const (
	usualMembers, usualNetworks = 8, 6
	muteSurprise                = 1    // nats a step behind the best fit
	leastWeight                 = 0.03 // a lighter member only costs time
	// A network or an autoregression has half a structural fit's prior weight at this many values.
	flexibleValues = 200
	// Tanh units can match any law, and a cubic only its own. It may come within chanceMatch by chance, but the odds of that
	// fall with its error. Held-out steps cannot tell the two apart: they differ only beyond the data.
	chanceMatch = 0.05
	// A fit's start is one of mostRegions Gaussians, each of pointsInRegion states at least, from a sample of regionPoints.
	mostRegions, pointsInRegion, regionPoints = 12, 40, 2048
)

// Calibration.
const (
	// Each noise level is multiplied or divided by noiseStep, up to mostNoiseSteps times in each of noiseSweeps.
	noiseStep, mostNoiseSteps, noiseSweeps = 1.5, 8, 2
	idleNoiseSteps                         = 3    // in a row, after which more process noise is not tried
	pathGain                               = 0.98 // of the error, for which paths get less process noise than the filter
)

// The long-run distribution.
const (
	longRunRows, longRunRowsPerOutput = 8192, 20
	// A further component must gain componentGain nats a held-out row, and have rows for its covariance.
	mostComponents, componentGain, componentRows, componentRowsPerOutput = 16, 0.05, 20, 10
	// With under two rows an output, a thin direction cannot be told from chance, and the floor is higher.
	varianceFloor, scarceVarianceFloor = 1e-9, 0.05
)
