package layers

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/seawhip/seawhip/graph"
)

// maxDenseWeights is the most weights that one layer may have: 2 GiB of them.
const maxDenseWeights = 1 << 28

// Dense is the affine map x·Weights + Bias.
type Dense struct {
	Weights *graph.Param // (inputs, outputs)
	Bias    *graph.Param // (outputs)

	err error
}

// NewDense returns a layer with the parameters name/weights and name/bias. The
// bias starts at zero, and the weights are uniform with a variance of
// 2/(inputs + outputs), after Glorot and Bengio. They depend on the seed and the
// name, so one seed can serve a whole model.
//
// A size below 1, or more than 2²⁸ weights, gives a layer without parameters, and
// an error in any graph that it is applied to.
func NewDense(name string, inputs, outputs int, seed uint64) *Dense {
	if inputs < 1 || outputs < 1 || inputs > maxDenseWeights/outputs {
		return &Dense{err: fmt.Errorf("layer %q has %d inputs and %d outputs: it needs from 1 to %d weights",
			name, inputs, outputs, maxDenseWeights)}
	}
	stream := fnv.New64a()
	stream.Write([]byte(name))
	random := rand.New(rand.NewPCG(seed, stream.Sum64()))
	limit := math.Sqrt(6 / float64(inputs+outputs))
	weights := make([]float64, inputs*outputs)
	for i := range weights {
		weights[i] = limit * (2*random.Float64() - 1)
	}
	return &Dense{
		Weights: graph.NewParam(name+"/weights", graph.NewArray(weights, inputs, outputs)),
		Bias:    graph.NewParam(name+"/bias", graph.NewArray(nil, outputs)),
	}
}

// Apply maps x, of shape (…, inputs), to the shape (…, outputs).
func (d *Dense) Apply(x *graph.Node) *graph.Node {
	g := x.Graph()
	if d.err != nil {
		return g.Fail(d.err)
	}
	return x.MatMul(g.Param(d.Weights)).Add(g.Param(d.Bias))
}

// Params returns the weights and the bias.
func (d *Dense) Params() graph.Params {
	if d.err != nil {
		return nil
	}
	return graph.Params{d.Weights, d.Bias}
}
