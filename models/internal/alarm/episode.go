package alarm

// An Episode is a run of alarms in one sequence.
type Episode struct {
	Sequence string
	From, To string
	Steps    int
	Alarms   int
	Peak     float64
}

// A Tracker finds the episodes of one sequence, a step at a time. Alarms with fewer than Pause quiet steps
// between them belong to one.
type Tracker struct {
	Sequence string
	Pause    int

	open        Episode
	first, last int // its steps
}

// Step takes a step's strength, which is above 1 for an alarm, and asks for its time if it is one.
// It returns the episode, if any, that is now known to be over.
func (t *Tracker) Step(step int, strength float64, time func() string) (ended []Episode) {
	quiet := step - t.last
	if strength > 1 {
		quiet--
	}
	if quiet >= t.Pause {
		ended = t.End()
	}
	if e := &t.open; strength > 1 {
		if e.To, t.last = time(), step; e.Alarms == 0 {
			e.Sequence, e.From, t.first = t.Sequence, e.To, step
		}
		e.Steps, e.Alarms, e.Peak = step-t.first+1, e.Alarms+1, max(e.Peak, strength)
	}
	return ended
}

// End returns the episode, if any, that is still open.
func (t *Tracker) End() (ended []Episode) {
	if t.open.Alarms > 0 {
		ended = []Episode{t.open}
	}
	t.open = Episode{}
	return ended
}
