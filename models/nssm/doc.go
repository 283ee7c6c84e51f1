// Package nssm is the variational nonlinear state-space model of Valpola and Karhunen, with known inputs:
//
//	x(t) = f(s(t), u(t)) + noise
//	s(t) = g(s(t−1), u(t−1)) + noise
//
// It learns the hidden states s, their dynamics g and their mapping f to the outputs x from the outputs alone,
// with a posterior over the weights of both networks. Sequences may differ in length, and any output may be
// missing at any step.
//
// [Fit] needs no tuning: it tries several sizes and starts, judges them by their forecasts within the training
// data, and averages the best. A [Model] then works in the user's units:
//
//   - [Model.Smooth] denoises a sequence and fills its gaps;
//   - [Model.Forecast] and [Model.Continue] predict by sampling paths;
//   - [Model.Score] tells how surprising and how novel each step is;
//   - [Model.Segment] finds the regimes of a model that has [Config.Regimes];
//   - [Model.NewFilter] forecasts and scores online, one step at a time.
//
// [FitTable] and the model's table methods do the same on named columns. [Model.Monitor] and [Model.Follow] raise alarms,
// and [Backtest] measures forecasts from rolling origins.
package nssm
