// Package graph builds costs as Gorgonia computation graphs, and compiles them into
// objectives that package optim can minimise.
//
// A [Param] holds values that outlive any graph. A [Graph] turns parameters and data
// into nodes, a [Node]'s methods combine them, and [Compile] has gorgonia.Grad derive
// the gradient of a scalar node. [Eval] computes any nodes, on new data too.
// [Node.Grad] gives a gradient as a node, and [Objective.Hessian] second derivatives.
//
// # Rows
//
// Axis 0 of data is a row axis: steps, samples, or the nodes of a field. Broadcasting
// follows NumPy, but a row axis meets only a row axis or a length of 1, so that (n)
// minus (n, 1) is a mistake and not an n × n matrix. Ops that treat rows separately,
// and sums over rows, run fused and in parallel, and accept any number of rows.
//
// # Mistakes
//
// An op returns a node and no error. The graph keeps the first mistake, with the op,
// the shapes and the caller's file and line, and Compile and Eval return it.
//
// A graph is built by one goroutine. Once built, many may call Compile and Eval on it.
package graph
