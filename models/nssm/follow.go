package nssm

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/internal/alarm"
	"github.com/seawhip/seawhip/models/internal/seriestable"
)

// Follow is [Model.Monitor] on a table that arrives in pieces, as those of [dataset.Follow] do. It yields each piece's
// scores at once, and its memory grows only with the number of sequences. An error is the last thing that it yields.
//
// The rows of each sequence must arrive in order of time. If the model moves rows to the nearest step, a row waits for
// one of a later step. The scores are those of the whole table, unless a sequence starts without an input:
// that counts as its mean in training, and not as the first value to come.
func (m *Model) Follow(ctx context.Context, pieces iter.Seq2[*dataset.Table, error], options ScoreOptions) iter.Seq2[Monitored, error] {
	return func(yield func(Monitored, error) bool) {
		f := follower{yield: yield}
		if err := f.follow(ctx, m, pieces, options); err != nil && !f.stopped {
			yield(Monitored{}, err)
		}
	}
}

// A follower is one call of [Model.Follow].
type follower struct {
	*monitor
	stream  *seriestable.Stream
	yield   func(Monitored, error) bool
	stopped bool // no more is wanted
}

func (f *follower) follow(ctx context.Context, m *Model, pieces iter.Seq2[*dataset.Table, error], options ScoreOptions) (err error) {
	if f.monitor, err = m.newMonitor(options); err != nil {
		return err
	}
	if f.stream, err = m.memory.Schema.NewStream(); err != nil {
		return err
	}
	for piece, failure := range pieces {
		if err = cmp.Or(failure, ctx.Err()); err == nil && piece != nil {
			f.notes = append(f.notes, piece.Notes()...)
			err = f.take(ctx, piece)
		}
		if err != nil || f.stopped {
			break
		}
	}
	if err == nil && !f.stopped {
		err = f.take(ctx, nil)
	}
	open := map[string][]alarm.Episode{}
	for key, s := range f.sequences {
		open[key] = s.episodes.End()
	}
	if episodes := inOrder(open); episodes != nil && !f.stopped {
		f.stopped = !f.yield(Monitored{Episodes: episodes}, nil)
	}
	return err
}

// take scores a piece, or with nil the rows that still wait.
func (f *follower) take(ctx context.Context, piece *dataset.Table) error {
	batch, err := f.stream.Next(piece)
	if err != nil && piece != nil && piece.Len() > 1 {
		return cmp.Or(f.takeHalves(ctx, piece), err)
	}
	if batch == nil {
		return err
	}
	scored, err := f.score(ctx, batch.Table)
	if err != nil {
		return err
	}
	scored.Scores, f.notes = scored.Scores.Take(batch.Rows).WithNotes(slices.Concat(f.notes, batch.Filled)...), nil
	f.stopped = !f.yield(scored, nil)
	return nil
}

// takeHalves scores the rows before a bad one, as if they had arrived alone.
func (f *follower) takeHalves(ctx context.Context, piece *dataset.Table) error {
	if split, err := f.model.Series(piece); err == nil && split.EmptyRows > 0 {
		piece = split.Table // in which they are rows
	}
	rows := make([]int, piece.Len())
	for i := range rows {
		rows[i] = i
	}
	for half := range slices.Chunk(rows, (len(rows)+1)/2) {
		if err := f.take(ctx, piece.Take(half)); err != nil || f.stopped {
			return err
		}
	}
	return nil
}
