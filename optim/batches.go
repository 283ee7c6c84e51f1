package optim

import (
	"errors"
	"fmt"
	"math/rand/v2"
)

// batches deals out mini-batches. A batch depends only on the seed and the
// iteration, so a checkpoint need not hold the generator. Nil means all the rows.
type batches struct {
	data  Batched
	size  int
	count int // in an epoch
	seed  uint64
	order []int
	epoch int // of order
	pcg   *rand.PCG
	rng   *rand.Rand
}

func newBatches(objective Objective, size int, seed uint64) (*batches, error) {
	data, ok := objective.(Batched)
	if !ok {
		return nil, fmt.Errorf("mini-batches need Rows and SetBatch, which %T lacks", objective)
	}
	if data.Rows() <= 0 {
		return nil, errors.New("mini-batches need rows of data, and the objective has none")
	}
	pcg := new(rand.PCG)
	return &batches{
		data: data, size: size, count: (data.Rows()-1)/size + 1, seed: seed,
		order: make([]int, data.Rows()), epoch: -1, pcg: pcg, rng: rand.New(pcg),
	}, nil
}

func (b *batches) perEpoch() int {
	if b == nil {
		return 1
	}
	return b.count
}

// deal gives the objective the batch of an iteration. Sizes differ by one row at
// most: a short last batch would give its few rows undue weight.
func (b *batches) deal(iteration int) error {
	count, rows := b.count, len(b.order)
	if count == 1 {
		// A shuffle would only part the rows from any parameters that belong to them.
		return b.data.SetBatch(nil)
	}
	if epoch := iteration / count; epoch != b.epoch {
		b.epoch = epoch
		b.pcg.Seed(b.seed, uint64(epoch))
		for i := range b.order {
			j := b.rng.IntN(i + 1)
			b.order[i] = b.order[j]
			b.order[j] = i
		}
	}
	k := iteration % count
	return b.data.SetBatch(b.order[k*rows/count : (k+1)*rows/count])
}
