// Package hmm is a variational hidden Markov model, after Honkela's master's thesis (2001). It says which mode a
// system is in, and when that changed. In regime i,
//
//	x(t) = b_i + L_i [x(t−1); … x(t−p); u(t)] + noise_i
//
// for outputs x and known inputs u. Sequences may differ in length, any output may be missing at any step, and the
// regimes of some steps may be known.
//
// [Fit] chooses the numbers of regimes and of lags on held-out data. A [Model] then works in the user's units:
//
//   - [Model.Segment] gives the likeliest regimes, and their probabilities;
//   - [Model.Score] tells how surprising each step is;
//   - [Model.Forecast] and [Model.Continue] predict by sampling paths.
//
// [FitTable] and the model's table methods do the same on named columns.
package hmm
