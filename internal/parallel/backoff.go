package parallel

import "time"

// An outcome is how a shared job went, as its caller saw it.
type outcome struct {
	tasks, own     int // own counts the caller's tasks
	accompanied    int // those of them during which a helper began or ended one
	workers        int
	worked, waited time.Duration
}

// loss estimates the time that helpers have cost, less what they saved. On a busy machine
// a helper may take turns with the caller on one core, and then lingers there too.
func (o outcome) loss() time.Duration {
	const waking = 10 * time.Microsecond
	if o.own == o.tasks { // no helper found a core in time
		return min(waking, o.worked/8)
	}
	lingering := min(linger, o.worked)
	if 2*o.own*o.workers < o.tasks {
		return o.waited + lingering
	}
	// The caller's last task may lie wholly within a helper's. Alone it would have needed as long again at most.
	if 2*(o.accompanied+1) >= o.own {
		return o.waited - o.worked
	}
	return o.waited + lingering - o.worked*time.Duration(o.accompanied)/time.Duration(o.own)
}

// A backoff says until when a pool works alone.
type backoff struct {
	until time.Time
	debt  time.Duration // the time that helpers have lost, less what they have saved since
}

func (b *backoff) note(start time.Time, o outcome) {
	const patience, factor, longest = 2 * time.Millisecond, 20, time.Second / 2
	if b.debt = max(b.debt+o.loss(), -patience); b.debt > patience {
		b.until, b.debt = start.Add(o.worked+o.waited+min(factor*b.debt, longest)), 0
	}
}
