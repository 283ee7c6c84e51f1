// Package optim minimises differentiable functions of a flat vector.
//
// [Minimize] takes an [Objective], such as a compiled graph or a plain function
// wrapped by [Func], and a [Method]:
//
//   - [LBFGS] for a smooth cost on all the data;
//   - [ConjugateGradient] for the same in less memory;
//   - [Adam] and [SGD] for mini-batches, with a [Schedule] and clipping.
//
// The first two use the objective's [Metric], if it has one. [Settings] apply to
// every method: limits, tolerances, a callback, [EarlyStopping], and checkpoints
// from which a run resumes bit for bit. The [Result] says why the run ended.
//
// A run converges only when a look at the curvature confirms a minimum, so parameters
// and data need no scaling. Parameters that have run off to a bound are named.
//
// No method takes a step to a cost or gradient that is not finite. Between two
// looks nothing is allocated, and results do not depend on the number of threads.
package optim
