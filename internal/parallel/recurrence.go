package parallel

import "math"

// A Recurrence solves v[t] = a[t] + b[t]·v[t−1] for rows of some width, or backwards
// v[t] = a[t] + b[t+1]·v[t+1]. The zero value is ready for use.
//
// Workers each solve a run of rows as if nothing came before it. Each run is then solved again
// from its true start, until its values come out as they were. That is soon where the gains are
// below 1, and in any case the bits are those of one pass over all the rows.
type Recurrence struct {
	v, a, b  []float64
	width    int
	backward bool
	runs     int
	ends     []float64 // each run's last row after the first pass
	mending  bool
}

// Solve fills v, which overlaps neither a nor b.
func (r *Recurrence) Solve(pool *Pool, v, a, b []float64, width int, backward bool) {
	const leastRows, leastElements = 128, 2048
	if len(v) == 0 {
		return
	}
	r.v, r.a, r.b, r.width, r.backward = v, a, b, width, backward
	r.runs, r.mending = max(min(pool.Workers(), len(v)/width/leastRows, len(v)/leastElements), 1), false
	if len(r.ends) < r.runs*width {
		r.ends = make([]float64, r.runs*width)
	}
	if pool.Run(r, r.runs); r.runs > 2 {
		r.mending = true
		pool.Run(r, r.runs)
	}
	for run := 1; run < r.runs; run++ {
		from, to := r.bounds(run)
		r.mend(from, to, r.row(r.v, from-1))
	}
}

// bounds returns a run's steps, counted in the order that they are taken.
func (r *Recurrence) bounds(run int) (from, to int) {
	rows := int64(len(r.v) / r.width)
	return int(int64(run) * rows / int64(r.runs)), int(int64(run+1) * rows / int64(r.runs))
}

func (r *Recurrence) row(array []float64, step int) []float64 {
	if r.backward {
		return array[len(array)-(step+1)*r.width:][:r.width]
	}
	return array[step*r.width:][:r.width]
}

// Do implements [Job].
func (r *Recurrence) Do(run, _ int) {
	from, to := r.bounds(run)
	if r.mending {
		if run > 0 {
			r.mend(from, to, r.ends[(run-1)*r.width:][:r.width])
		}
		return
	}
	copy(r.row(r.v, from), r.row(r.a, from))
	r.advance(from+1, to)
	copy(r.ends[run*r.width:], r.row(r.v, to-1))
}

// advance solves some steps from the row before them.
func (r *Recurrence) advance(from, to int) {
	w, n := r.width, (to-from)*r.width
	if r.backward {
		first := len(r.v) - to*w
		now, drive, gain, later := r.v[first:][:n], r.a[first:][:n], r.b[first+w:][:n], r.v[first+w:][:n]
		if w == 1 && n > 0 { // a value that stays in a register does not wait for its own store
			for i, v := n-1, later[n-1]; i >= 0; i-- {
				v = drive[i] + float64(gain[i]*v)
				now[i] = v
			}
			return
		}
		for i := n - 1; i >= 0; i-- {
			now[i] = drive[i] + float64(gain[i]*later[i])
		}
		return
	}
	now, drive, gain, earlier := r.v[from*w:][:n], r.a[from*w:][:n], r.b[from*w:][:n], r.v[(from-1)*w:][:n]
	if w == 1 && n > 0 {
		v := earlier[0]
		for i := range now {
			v = drive[i] + float64(gain[i]*v)
			now[i] = v
		}
		return
	}
	for i := range now {
		now[i] = drive[i] + float64(gain[i]*earlier[i])
	}
}

// mend solves steps again from the given row, until one comes out as it was.
func (r *Recurrence) mend(from, to int, before []float64) {
	const patience = 1024 // steps, after which gains that forget so slowly may never forget
	for step := from; step < to; step++ {
		if step > from+patience && !r.mending {
			r.advance(step, to)
			return
		}
		now, drive, gain, changed := r.row(r.v, step), r.row(r.a, step), r.row(r.b, step), false
		if r.backward {
			gain = r.row(r.b, step-1)
		}
		for i, old := range now {
			now[i] = drive[i] + float64(gain[i]*before[i])
			changed = changed || math.Float64bits(now[i]) != math.Float64bits(old)
		}
		if before = now; !changed {
			return
		}
	}
}
