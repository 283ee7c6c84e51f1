// Package infer turns a cost into estimates with errors, or into a posterior.
//
// The cost is a scalar node: a negative log likelihood, summed over the rows, less any log priors.
//
//   - [Fit] minimises it, and gives standard errors and intervals. With [FitSettings.Random] it
//     first integrates out random effects, as [Laplace] does.
//   - [LeastSquares] does the same for a node of residuals.
//   - [Sample] draws from the posterior.
//
// Each result prints as a table, and answers for any other node of the graph too. Where the
// data do not support a number, it is NaN, and the result's warnings say why.
//
// These functions add nodes to the cost's graph, so only one goroutine at a time may use a
// graph with them, or use a result.
package infer
