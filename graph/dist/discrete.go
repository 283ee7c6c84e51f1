package dist

import (
	"errors"

	"github.com/seawhip/seawhip/graph"
)

// Bernoulli is the distribution of 0 and 1, where 1 has the probability sigmoid(logit).
func Bernoulli[L Value](logit L) Distribution {
	return Distribution{
		name: "Bernoulli", args: []argument{arg("the logit", anyNumber, logit)}, support: binary,
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			return x.Scale(-2).AddConst(1).Mul(args[0]).Softplus().Neg()
		},
	}
}

// Binomial counts the successes in some trials, each with the probability sigmoid(logit).
func Binomial[N, L Value](trials N, logit L) Distribution {
	d := Distribution{name: "Binomial", args: []argument{arg("the number of trials", count, trials), arg("the logit", anyNumber, logit)}, support: count}
	d.density = func(x *graph.Node, args []*graph.Node) *graph.Node {
		trials, logit := args[0], args[1]
		failures := d.require("the trials less the observation", notNegative, trials.Sub(x), trials.Sub(x))
		ways := logFactorial(trials).Sub(logFactorial(x)).Sub(logFactorial(failures))
		return ways.Sub(weigh(x, logit.Neg().Softplus())).Sub(weigh(failures, logit.Softplus()))
	}
	return d
}

// Categorical is the distribution of a class number, counted from 0. The probabilities are the
// softmax of the last axis of logits, which the observations lack. Log probabilities are logits too.
func Categorical(logits *graph.Node) Distribution {
	return Distribution{
		name: "Categorical", args: []argument{arg("the logits", anyNumber, logits)},
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			g, shape := x.Graph(), args[0].Shape()
			if len(shape) == 0 {
				return g.Fail(errors.New("Categorical: the logits need a last axis, with one for each class"))
			}
			return x.OneHot(shape[len(shape)-1]).Where(args[0].LogSoftmax(-1), g.Scalar(0)).Sum(-1)
		},
	}
}

// Poisson is the distribution of a count with the mean exp(logRate).
func Poisson[R Value](logRate R) Distribution {
	return Distribution{
		name: "Poisson", args: []argument{arg("the log rate", anyNumber, logRate)}, support: count,
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			return weigh(x, args[0]).Sub(args[0].Exp()).Sub(logFactorial(x))
		},
	}
}

// NegativeBinomial is the distribution of a count with the mean μ = exp(logRate), and the
// variance μ + μ²/size. It tends smoothly to the Poisson as the size grows.
func NegativeBinomial[R, S Value](logRate R, size S) Distribution {
	return Distribution{
		name: "NegativeBinomial", args: []argument{arg("the log rate", anyNumber, logRate), arg("the size", positive, size)}, support: count,
		density: func(x *graph.Node, args []*graph.Node) *graph.Node {
			logRate, size := args[0], args[1]
			excess := logRate.Sub(size.Log()).Softplus().Mul(x.Add(size))
			return logRising(size, x).Sub(logFactorial(x)).Add(weigh(x, logRate)).Sub(excess)
		},
	}
}
