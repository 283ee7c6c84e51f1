package ranks

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/seawhip/seawhip/internal/wire"
)

// A Team is all the ranks, as one thread of a program sees them. Every rank must make the same calls on it, in the
// same order. Nil, like the zero value, is one process alone.
type Team struct {
	node    *node
	path    string
	calls   int
	session *session // nil outside [Together]
}

type teamKey struct{}

// With returns a context that carries a team, which may be nil.
func With(ctx context.Context, t *Team) context.Context { return context.WithValue(ctx, teamKey{}, t) }

// From returns a context's team, or nil.
func From(ctx context.Context) *Team {
	t, _ := ctx.Value(teamKey{}).(*Team)
	return t
}

// Size returns the number of ranks.
func (t *Team) Size() int {
	if t == nil || t.node == nil {
		return 1
	}
	return t.node.size
}

// Rank returns this process's number, from 0.
func (t *Team) Rank() int {
	if t.Size() == 1 {
		return 0
	}
	return t.node.rank
}

// Branch returns a team for another goroutine.
func (t *Team) Branch() *Team {
	if t.Size() == 1 {
		return t
	}
	return &Team{node: t.node, path: t.next(), session: t.session}
}

// next names an operation.
func (t *Team) next() string {
	t.calls++
	return t.path + "/" + strconv.Itoa(t.calls)
}

// The ranks form a binomial tree. Those below a rank follow it without a gap, so values meet in the order of their ranks.
func parent(rank int) int { return rank & (rank - 1) }

func (n *node) children() (ranks []int) {
	for step := 1; n.rank&step == 0 && n.rank+step < n.size; step *= 2 {
		ranks = append(ranks, n.rank+step)
	}
	return ranks
}

// spread returns rank 0's data. The others get theirs by receive.
func (n *node) spread(name string, data []byte, receive func(name string, from int) ([]byte, error)) (_ []byte, err error) {
	if n.rank != 0 {
		if data, err = receive(name, parent(n.rank)); err != nil {
			return nil, err
		}
	}
	for _, child := range slices.Backward(n.children()) {
		n.send(child, name, data)
	}
	return data, nil
}

// A share is a value on its way up the tree, with its type to show that the ranks are in step.
type share struct {
	kind string
	data []byte
}

// Reduce merges the ranks' values in a fixed order, and gives all the same bits. merge may change its first argument.
// An error ends the work of the whole team.
func Reduce[T any](t *Team, value T, merge func(lower, higher T) (T, error)) (_ T, err error) {
	if t.Size() == 1 {
		return value, nil
	}
	n, name, kind := t.node, t.next(), reflect.TypeFor[T]().String()
	defer func() {
		if err != nil {
			n.fail(err)
		}
	}()
	for _, child := range n.children() {
		body, err := n.expect(name, child)
		if err != nil {
			return value, err
		}
		s, err := wire.Decode[share](body)
		if err != nil || s.kind != kind {
			return value, errOutOfStep
		}
		other, err := wire.Decode[T](s.data)
		if err != nil {
			return value, err
		}
		if value, err = merge(value, other); err != nil {
			return value, err
		}
	}
	data, err := wire.Encode(value)
	if err != nil {
		return value, err
	}
	if n.rank != 0 {
		n.send(parent(n.rank), name, plain(share{kind, data}))
	}
	if data, err = n.spread(name, data, n.expect); err != nil || n.rank == 0 {
		return value, err
	}
	return wire.Decode[T](data)
}

// Gather returns every rank's value.
func Gather[T any](t *Team, value T) ([]T, error) {
	return Reduce(t, []T{value}, func(a, b []T) ([]T, error) { return append(a, b...), nil })
}

// First returns rank 0's value.
func First[T any](t *Team, value T) (T, error) {
	if t.Rank() != 0 {
		value = *new(T)
	}
	return Reduce(t, value, func(a, _ T) (T, error) { return a, nil })
}

type tally struct {
	sums, maxima []float64
	fault        *fault
}

// Combine replaces sums and maxima by those over all ranks. If any rank passes an error, all return that of the lowest such rank.
func (t *Team) Combine(sums, maxima []float64, own error) error {
	if t.Size() == 1 {
		return own
	}
	all, err := Reduce(t, tally{slices.Clone(sums), slices.Clone(maxima), faultOf(t.Rank(), own)}, func(a, b tally) (tally, error) {
		if len(a.sums) != len(b.sums) || len(a.maxima) != len(b.maxima) {
			return a, errOutOfStep
		}
		floats.Add(a.sums, b.sums)
		for i, v := range b.maxima {
			a.maxima[i] = max(a.maxima[i], v)
		}
		a.fault = cmp.Or(a.fault, b.fault)
		return a, nil
	})
	if err != nil {
		return cmp.Or(own, err)
	}
	copy(sums, all.sums)
	copy(maxima, all.maxima)
	return all.fault.or(t.Rank(), own)
}

// Fail tells the other ranks of an error, if there is one, wherever they are. That ends the work of the team. It returns the error.
func (t *Team) Fail(err error) error {
	if err != nil && t.Size() > 1 {
		t.node.fail(err)
	}
	return err
}

// Agree returns nil only if every rank passes nil.
func (t *Team) Agree(err error) error { return t.Combine(nil, nil, err) }
