package fit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestOutcomeTellsWhyARunEnded(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	fault := errors.New("a fault")
	wait := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	for name, c := range map[string]struct {
		ctx    context.Context
		limit  time.Duration
		work   func(context.Context) error
		status Status
		err    error
	}{
		"finished too late to cancel": {cancelled, 0, func(context.Context) error { return nil }, Finished, nil},
		"cancelled":                   {cancelled, time.Hour, wait, Cancelled, nil},
		"time limit":                  {t.Context(), time.Nanosecond, wait, TimeLimit, nil},
		"a fault after cancelling":    {cancelled, 0, func(context.Context) error { return fault }, Finished, fault},
		"another context's end":       {t.Context(), 0, func(context.Context) error { return context.Canceled }, Finished, context.Canceled},
	} {
		var status Status
		_, err := Train(c.ctx, Settings{TimeLimit: c.limit}, func(ctx context.Context, r *Run) (err error) {
			status, err = r.Outcome(c.work(ctx))
			return err
		})
		if status != c.status || !errors.Is(err, c.err) {
			t.Errorf("%s: got %v and %v", name, status, err)
		}
	}
}

func TestAFailedCheckpointIsANoteUntilOneIsWritten(t *testing.T) {
	settings := Settings{Checkpoint: filepath.Join(t.TempDir(), "state")}
	full, fine := func(string) error { return errors.New("the disk is full") }, func(string) error { return nil }
	expect.Notes(t, expect.Must(Train(t.Context(), settings, func(_ context.Context, r *Run) error {
		r.SaveIfDue(full)
		return nil
	}))(t), "not written: the disk is full")
	expect.Notes(t, expect.Must(Train(t.Context(), settings, func(_ context.Context, r *Run) error {
		r.SaveIfDue(full)
		r.Save(fine)
		return nil
	}))(t))

	_, err := Train(t.Context(), Settings{Checkpoint: filepath.Join(settings.Checkpoint, "absent", "state")}, nil)
	expect.Error(t, err, "absent")
}

type testManifest struct{ Of Identity }

func (m testManifest) Identity() Identity { return m.Of }

func TestResumeTakesOnlyItsOwnSearch(t *testing.T) {
	kind, own, last := archive.Kind{Name: "test", Version: 1}, Identity{2, "data", "settings"}, 0
	settings := Settings{Checkpoint: filepath.Join(t.TempDir(), "state"), Resume: true, Progress: func(p Progress) { last = p.Iteration }}
	resume := func() ([]string, error) {
		return Train(t.Context(), settings, func(_ context.Context, r *Run) error {
			defer r.Iterated(func(*Progress) {})
			return Resume(r, kind, own, func(testManifest, *archive.File) (int, error) { return 40, nil })
		})
	}
	for want, found := range map[string]Identity{
		"not a checkpoint": {}, "another version": {3, "data", "settings"}, "other data": {2, "", "settings"}, "other settings": {2, "data", ""},
	} {
		expect.NoError(t, archive.Save(settings.Checkpoint, kind, testManifest{found}, nil))
		_, err := resume()
		expect.Error(t, err, settings.Checkpoint, want)
	}
	expect.NoError(t, archive.Save(settings.Checkpoint, kind, testManifest{own}, nil))
	expect.Notes(t, expect.Must(resume())(t), "after 40 iterations")
	expect.Between(t, "the next iteration", float64(last), 41, 41)
	expect.NoError(t, os.Remove(settings.Checkpoint))
	expect.Notes(t, expect.Must(resume())(t), "afresh")

	earlier := testManifest{Identity{1, "data", "settings"}}
	expect.NoError(t, archive.Save(settings.Checkpoint, kind, earlier, nil))
	expect.Notes(t, expect.Must(resume())(t), "is now "+settings.Checkpoint+".search1")
	expect.NoError(t, archive.Save(settings.Checkpoint, kind, earlier, nil))
	_, err := resume()
	expect.Error(t, err, "state.search1, which exists")
}

func TestTasksTakeNoMoreThanTheSlots(t *testing.T) {
	cores := newCores(8, 8).AtMost(3)
	var running, done atomic.Int32
	expect.NoError(t, cores.Each(t.Context(), 20, func(context.Context, int) error {
		if n := running.Add(1); n > 3 {
			t.Errorf("%d tasks run at once", n)
		}
		time.Sleep(time.Millisecond)
		running.Add(-1)
		done.Add(1)
		return nil
	}))
	if done.Load() != 20 || cores.Threads(20) != 2 || cores.Threads(2) != 4 {
		t.Errorf("%d tasks were done; 20 get %d threads each, and 2 get %d", done.Load(), cores.Threads(20), cores.Threads(2))
	}
}
