package ccnf

import "math"

// Input past one of these limits is refused before the memory for it is taken.
// The sparse factor has a limit of its own: see [graph.NewPattern].
const (
	maxGates        = 1000
	maxRestarts     = 100
	maxGateWeights  = 50_000_000 // features × gates × fits, for one target
	maxEdges        = 50_000_000 // in the distinct graphs of one call
	maxRay          = 1000
	maxCoordinate   = math.MaxInt/8 + 1 // of a step or a cell, so that sums of them don't overflow
	maxMagnitude    = 1e150             // of a feature or a label, so that squares of them don't
	maxEdgeWeight   = 1e50              // so that the type's own weight, which falls as this grows, stays far above leastWeight
	maxSamples      = 100_000
	maxSampleValues = 50_000_000 // nodes × samples
	maxFolds        = 10_000
)
