// Package ccnf fits continuous conditional neural fields (Baltrušaitis,
// Robinson and Morency, ECCV 2014): regression in which the outputs of one
// sequence, be it a chain, a grid or any graph, depend on each other.
//
// Sigmoid gates turn each node's features into predictions, and edges tie the
// outputs together. The result is a Gaussian over a whole sequence, which gives
// means, intervals, joint samples, likelihoods, and predictions given the labels
// that are known. A [Form] adds terms that make it honest deep inside a gap.
//
// [Fit] takes a [Sequence] of matrices for each graph, and [FitTable] takes a
// table, as the command line does. Both need only the [Edges]: scaling, form,
// gates and penalty are chosen by validation inside the training data.
//
// The cost is built from [layers.Field], which also works on top of any other network.
package ccnf
