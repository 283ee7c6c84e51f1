package search

import "github.com/seawhip/seawhip/models/ccnf/internal/field"

// Every constant that tunes a default stands in this file. Counts of work are in nanoseconds of one core, roughly.

// Version goes up with any change after which the fits in an old checkpoint would mislead the search.
const Version = 2

// Scaling.
const (
	// labelShare is the part of a gate's range that the training labels span, in its middle. The mean is an
	// average of the gates, so with labels that fill the range all would have to saturate to reach an extreme.
	labelShare = 1.0 / 3
	// paperShare is the same in the authors' code, for which λα and λβ are stated.
	paperShare = 0.8
)

// Validation.
const (
	foldCount = 5
	// fewestValidated labels leave four in a fold; with fewer, a choice would be chance.
	fewestValidated = 4 * foldCount
	// judgedPatches is the number of patches on which a mean is judged. Fewer would be noisy, and more mostly border.
	judgedPatches = 15
	// sequenceRuns gives a fold three runs: longer ones would each be unlike the rest, and shorter ones part more relatives.
	sequenceRuns = 3 * foldCount
	// fewestShares: a sequence with over a third of the labels would make its fold unlike the rest.
	fewestShares = 3
	// labelsForQuick is the number of labels for each feature below which a quick fit's
	// training errors are so small that its 90% intervals hold under about 80% of new labels.
	labelsForQuick = 50
)

// The first setting, and the moves from it.
const (
	// usualGates are enough for most tables, and cost about what reading the features does.
	usualGates = 12
	// usualPenalty times √features is λθ: the more features, the less each should move a gate.
	usualPenalty = 3
	// A move multiplies or divides the gates, or λθ, by these. Smaller ones would be lost in validation's noise.
	gateStep, penaltyStep = 2, 4
	// Among penalties that all overfit, or all flatten the gates, neighbours differ only by chance. These jumps leave such a plateau.
	penaltyJumpUp, penaltyJumpDown = 256, 64
	// The gates stay between usual/fewerGates and usual·moreGates, and λθ within penaltyRange of its start: past those nothing changes.
	fewerGates, moreGates, penaltyRange = 4, 8, 5000
	// clearGain is the gain in log-likelihood for each label, about the same share
	// of the RMSE, that justifies another setting or another mean.
	clearGain = 0.002
	// mostAveraged is two fits for each fold. More gain little, and slow every prediction.
	mostAveraged = 2 * foldCount
)

// Gaps and forms.
const (
	// holesInFold: a fold of one hole would judge by one place, and a hole cut smaller would lose its depth.
	holesInFold = 2
	// deepestBall is how far intervals are calibrated without holes to copy. Deeper balls would be too few to tell.
	deepestBall = 8
	// calibrationPrior is the number of independent labels at which a depth's own errors count as much as those of the depth before.
	calibrationPrior = 10
	// Labels that are far apart cannot tell noise from quick change, though only noise reaches the nodes beside a label.
	// The variance there is taken this share of the way to the squared error at the next label, which is the most that noise could be.
	hiddenNoise = 0.25
	// On a map the first distance at which errors are measured has this share of the held-out labels within it.
	nearestShare = 0.1
	// A part of the form must gain clearGain, and formEvidence nats over all the held-out labels, which a needless one seldom does.
	formEvidence = 1
	// Dividing Σ α by rangeStep doubles the range. After mostRangeSteps it is past the depth of any hole that it was near before.
	rangeStep, mostRangeSteps = 4, 4
	// falloffRadius is the share of the median knn edge inside which a weight stops growing: at 17 times the median's.
	falloffRadius = 0.25
	// The log scale is tried for labels of at least this skewness, if it leaves no more than logSkewLeft of that.
	leastSkew, logSkewLeft = 1, 0.5
)

var fillOptions = field.FillOptions{
	Rows:   20_000, // measure a correlation to under 0.01
	Widest: 500,    // the model file holds the square of this many numbers
	Ridge:  0.01,   // features that are sums of others, as a category's are, stay solvable
	Passes: 3,      // cells filled with the mean weaken the correlations, and each pass restores most of that
}

// One fit.
const (
	// newTermShare is the part that curvature or noise starts with: enough to have a gradient, too little to spoil a warm start.
	newTermShare = 0.3
	// fewestWarmIterations takes the place of fewestIterations in a fit that starts from another's weights.
	fewestWarmIterations = 20
	// startingEdgeRatio gives each edge type a tenth of the gates' say, so that the gates learn before edges can explain all.
	startingEdgeRatio = 10
	// Edges that weak leave labels independent unless they are neighbours, and the likelihood flat in the edges' weights.
	// Labels that are further apart start with a correlation of about two thirds.
	spacedDecay = 0.4
	// A fit runs in cycles. Each measures the metric anew and starts L-BFGS afresh, so the weights are all that a checkpoint
	// needs. The first are short, as the gates still move fast; each is cycleGrowth times the iterations before it.
	firstCycle, longestCycle, cycleGrowth = 10, 30, 1.5
	// A fit has finished when, after the first few cycles, one gains less than leastGain in each iteration, for each label.
	fewestIterations, leastGain = 50, 1e-4
	// longestStep keeps a trial step from throwing a weight, which is on a log scale, far out.
	longestStep = 3
	// stiffest is the most say that an edge type may have over a node, as a multiple of the gates'. It keeps P well conditioned.
	stiffest = 1e9
)

var metricOptions = field.MetricOptions{
	SampleRows:    1024, // measure the gates' correlations to a few percent
	WidestBasis:   500,  // an eigendecomposition of this size costs about one cycle
	Shrink:        0.3,  // the gates' correlations change within a cycle
	LabelsPerEdge: 20,   // the curvature is half the square of a type's share, here about a third, for each label
	LeastPenalty:  0.1,  // bounds the step of a saturated gate
	Damping:       0.02, // bounds the step of a term whose share is tiny, and with it the curvature
}

// The budget.
const (
	// The work of a search is baseWork where an evaluation takes baseEvaluation, and grows as this power of it:
	// small problems get a wide search, and large ones few fits.
	baseWork, baseEvaluation, workPower = 8.5e9, 1e6, 2.0 / 3
	// leastWork lets a small problem try every move, for which enoughEvaluations are enough.
	leastWork, enoughEvaluations = 5e9, 20_000
	// With a budget of under scarceFits, a single graph gets one fit for each setting, not two.
	scarceFits = 12
	// The form, and the inputs of the mean, are each chosen on top of the budget, with up to these shares of it. One graph is mostly
	// used to fill gaps, which the form decides; many sequences mostly to predict new ones.
	formShareByNode, formShareBySequence = 1.0, 0.25
	// warmIterations is what a fit takes from a neighbouring setting's weights, for planning.
	warmIterations = 30
	// Curvature is not even analysed unless a field leastCurvedWork times as dear can be afforded: none is cheaper.
	leastCurvedWork = 2
	// Sparse algebra makes a fit dearer without giving it more to learn, so only this share
	// of it counts towards the budget, and no more than so many times the gates' work.
	solvingShare, mostSolving = 0.5, 3
	// The shares of the budget that may be spent when the tuning of the field, and of the means, ends. The rest is for averaging.
	fieldShare, meanShare = 0.35, 0.7
	// usualIterations is what a fit takes, for planning.
	usualIterations = 120
	// One fit may take 1/fitsInBudget of the budget, but within these bounds on its iterations.
	fitsInBudget, lowestIterationLimit, highestIterationLimit = 25, 100, 500
	// A setting is judged on one more fold for each so many fits in the budget: two fits each for a dozen settings.
	fitsForEachFold = 24
)

// The work of one evaluation, from timings.
const (
	callWork = 30e3
	// An evaluation of n² times threadWork can keep n threads usefully busy.
	threadWork = 100e3
	// A round that would use over this share of the cores' time leaves too little for guesses.
	fullRound = 0.8
	// For each row: alone, for each feature, for each gate, and for each of their weights.
	rowWork, featureWork, gateWork, weightWork = 10, 2, 2.5, 0.13
	// A stored entry of the factor costs bandWork for each entry in its column, or in a supernodal
	// factor supernodeWork and supernodeColumnWork for each. Applying it costs solveWork.
	bandWork, supernodeWork, supernodeColumnWork, solveWork = 3, 40, 0.25, 1.5
)
