package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/internal/ranks"
	"github.com/seawhip/seawhip/optim"
)

// A block is a parameter's elements in a flat vector.
type block struct {
	name       string
	from, size int
}

// blocks returns nil for an objective without names.
func blocks(objective optim.Objective) (all []block) {
	locator, ok := objective.(optim.Locator)
	for i := 0; ok && i < objective.Dim(); i++ {
		if name, _ := locator.Locate(i); i == 0 || name != all[len(all)-1].name {
			all = append(all, block{name: name, from: i})
		}
		all[len(all)-1].size++
	}
	return all
}

func named(all []block, name string) (block, bool) {
	if i := slices.IndexFunc(all, func(b block) bool { return b.name == name }); i >= 0 {
		return all[i], true
	}
	return block{}, false
}

// layOut finds the shared elements, and the penalty's.
func (o *Objective) layOut(options *SumOptions) error {
	if o.own == nil {
		return errors.New("the objective is nil")
	}
	params, local := blocks(o.own), make([]bool, o.Dim())
	for _, name := range options.Local {
		b, found := named(params, name)
		if !found {
			return fmt.Errorf("SumOptions.Local names %q, which is no free parameter of the objective", name)
		}
		for i := range b.size {
			local[b.from+i] = true
		}
	}
	for _, i := range options.LocalElements {
		if i < 0 || i >= len(local) {
			return fmt.Errorf("SumOptions.LocalElements has %d, and the objective has %d elements", i, len(local))
		}
		local[i] = true
	}
	for i := range local {
		if !local[i] {
			o.shared = append(o.shared, i)
		}
	}
	o.message = make([]float64, 1+len(o.shared))
	if options.Penalty == nil {
		return nil
	}
	if err := o.placePenalty(options.Penalty, params, local); err != nil || o.team.Rank() > 0 {
		return err
	}
	o.penalty, o.penaltyX, o.penaltyDx = options.Penalty, make([]float64, len(o.penalised)), make([]float64, len(o.penalised))
	return nil
}

func (o *Objective) placePenalty(penalty optim.Objective, params []block, local []bool) error {
	wanted := blocks(penalty)
	if wanted == nil || params == nil {
		if o.penalised = o.shared; penalty.Dim() != len(o.shared) {
			return fmt.Errorf("SumOptions.Penalty has %d elements, and %d are shared", penalty.Dim(), len(o.shared))
		}
		return nil
	}
	for _, w := range wanted {
		b, found := named(params, w.name)
		if !found || b.size != w.size || slices.Contains(local[b.from:b.from+b.size], true) {
			return fmt.Errorf("SumOptions.Penalty has the parameter %q, but the objective has no shared one of that name and size", w.name)
		}
		for i := range b.size {
			o.penalised = append(o.penalised, b.from+i)
		}
	}
	return nil
}

// describeShared lists the shared parameters with their sizes.
func (o *Objective) describeShared() string {
	var parts []string
	for _, b := range blocks(o) {
		from, _ := slices.BinarySearch(o.shared, b.from)
		if to, _ := slices.BinarySearch(o.shared, b.from+b.size); to > from {
			parts = append(parts, fmt.Sprintf("%s (%d)", b.name, to-from))
		}
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// join checks that the ranks share the same parameters, and starts those at rank 0's values.
func (o *Objective) join() error {
	x, start := make([]float64, o.Dim()), o.message[1:]
	o.Position(x)
	take(start, x, o.shared)
	type parameters struct {
		description string
		values      []float64
	}
	own := parameters{o.describeShared(), start}
	first, err := ranks.First(o.team, own)
	if err != nil {
		return err
	}
	if own.description != first.description {
		err = fmt.Errorf("its shared parameters are %s, but rank 0's are %s", own.description, first.description)
	}
	metric := ownMetric(o.own)
	most := [3]float64{float64(o.Dim()), float64(o.Dim() - len(o.shared))} // elements; local elements; missing metrics
	if metric == nil {
		most[2] = 1
	}
	if err := o.team.Combine(nil, most[:], err); err != nil {
		return err
	}
	put(x, first.values, o.shared)
	o.SetPosition(x)
	if most[2] == 0 {
		o.metric = summedMetric{metric, o}
	}
	split := &ranks.Split{Team: o.team, Counted: [][2]int{{0, o.Dim()}}, Longest: int(most[0]), AnyLocal: most[1] > 0 && o.team.Size() > 1}
	if o.team.Rank() > 0 {
		split.Counted = o.localRanges()
	}
	o.mark = ranks.NewMark(split)
	return nil
}

// localRanges returns the gaps between the shared elements.
func (o *Objective) localRanges() (all [][2]int) {
	from := 0
	for _, to := range append(slices.Clone(o.shared), o.Dim()) {
		if from < to {
			all = append(all, [2]int{from, to})
		}
		from = to + 1
	}
	return all
}
