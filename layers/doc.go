// Package layers holds reusable pieces of models.
//
// A layer is a plain struct of parameters. Its constructor takes a name, which
// prefixes the names of those parameters, and its methods add nodes to a graph.
// A layer outlives any graph: to share its weights, or to predict after training,
// apply it again. Its Params method lists what to print, freeze, save or load.
//
//   - [Dense], [MLP] and [GRU] are ordinary neural network layers.
//   - [Kalman] is the likelihood of a linear state-space model, and [ODE] solves a
//     differential equation. They are made of nodes, and have no parameters of their own.
//   - [Field] puts a Gaussian field on top of any node, as the CCNF does.
//   - [Gaussian] is an array of unknowns with a variational posterior, and
//     [GaussianPrior] a prior that is learned with them.
//   - [MomentMLP] carries means and variances through a network with such weights.
//   - [MarkovChain] is a posterior over hidden states in time.
//
// The variational layers add their Fisher information to the graph's metric, which
// L-BFGS and conjugate gradient then use with no further setting.
package layers
