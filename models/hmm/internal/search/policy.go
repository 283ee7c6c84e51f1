package search

// Version goes up whenever the search would take other steps, since a checkpoint could not then be resumed.
const Version = 1

// What may be chosen, in rising order. Wide gaps at the top keep the search short.
var (
	regimeChoices = []int{1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20}
	lagChoices    = []int{0, 1, 2, 3, 4, 6, 8, 12}
)

const (
	// usualRegimes is where the search begins, and what a quick run takes.
	usualRegimes = 3
	// stepsPerWeight is the common rule for a regression: lags or regimes are tried only if each weight of an output
	// then has this many steps to learn from.
	stepsPerWeight = 10
	// MostRegressors bounds the lags times the outputs, plus the inputs. A step with a missing lag takes about
	// their square times the outputs, and the whitening their cube.
	MostRegressors = 2000
	// Chosen lags stay within this many regressors.
	mostChosenRegressors = 200
	// MostCorrelated bounds the outputs whose noise may be correlated. A step then takes their square.
	MostCorrelated = 40
	// leastNoise is the floor under the noise, in standard deviations of the output.
	leastNoise = 1e-3
	// LoneWild is how far a wild value lies beyond the others, in times their range. A nearer one may be a rare regime.
	LoneWild = 5
	// RepeatedWild is the same for one that repeats, as a stoppage's does too.
	RepeatedWild = 200
)

// Judging on held-out data.
const (
	// The data are cut into about this many parts, which is enough for a standard error, and dealt to the folds in turn.
	parts, folds = 24, 4
	// Folds are held out until they hold this many steps. Small data thus uses all, and large data one.
	enoughHeldOut = 1000
	// A larger model must gain this many standard errors, and this many nats. Among several that are no better,
	// one would often gain a single standard error by luck.
	standardErrors, leastGain = 1.5, 2
	// A held-out step counts for at most this many nats an output, or one wild value would drown all other evidence.
	mostSurprise = 10
	// A scan upwards ends once this many choices in a row have gained nothing. They are fitted side by side.
	patience = 2
	// The parts of a choice are scanned in turn until it stays as it is, and at most this often.
	rounds = 4
	// A regime with fewer stays than this may miss the held-out parts, or fall in too few of them to pass the test above.
	rareStays = 8
	// Such a regime is added if it lowers the cost by this many nats.
	rareGain = 10
)

// Fitting.
const (
	// Choices and starts use a sample of about this many steps, in pieces of this length. The last training uses all.
	sampleSteps, samplePiece = 20_000, 500
	// A fit is the best of this many starts, one of each kind, since half of them can miss.
	starts = 3
	// The final fit is the best of this many such contests, each with a repair for every two regimes, up to a limit.
	finalLanes, mostRepairs = 4, 10
	// A rare regime is sought in fewer, as it is seldom there.
	rareLanes = 2
	// A start is trained this long, or until a few iterations gain less than this many nats.
	startIterations, startTolerance = 30, 1.0
	// The best is trained on in rounds, between which the optimiser restarts and a checkpoint may be written.
	roundIterations, usualIterations = 25, 200
	// It ends when a few iterations gain less than this many nats, and this many more for each step.
	tolerance, tolerancePerStep = 0.01, 1e-6
	// emptySteps is the probability, summed over the steps, below which a chosen regime is dropped.
	emptySteps = 1
)

// Labels give the dwell if they show this many changes, and cover half of the steps.
const leastLabelledChanges = 5
