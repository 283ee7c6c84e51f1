package main

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress has the fields of both models' reports of progress.
type progress struct {
	Stage     string
	Iteration int
	Cost      float64
	Done      float64
}

const (
	barSteps  = 1000
	barWidth  = 20
	barPeriod = 100 * time.Millisecond
	// In a pipe, a line is printed at the start, and after each such share of the work that took this long.
	lineShare  = 0.2
	linePeriod = 2 * time.Second
)

// A meter shows the progress of a fit: as a bar on a terminal, and otherwise as a few lines.
type meter struct {
	out   io.Writer // nil: show nothing
	bar   *progressbar.ProgressBar
	width int
	// first is the first report. A resumed fit does not start from nothing done.
	first, shown     progress
	firstAt, shownAt time.Time
}

func (c *console) newMeter() *meter {
	if c.quiet {
		return &meter{}
	}
	return newMeter(c.stderr, terminalWidth(c.stderr))
}

// newMeter takes the width of the terminal, or 0 for a pipe.
func newMeter(out io.Writer, width int) *meter {
	m := &meter{out: out, width: width}
	if m.width > 2*barWidth {
		m.bar = progressbar.NewOptions(barSteps,
			progressbar.OptionSetWriter(out),
			progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionShowDescriptionAtLineEnd(),
		)
	}
	return m
}

func (m *meter) show(p progress) { m.showAt(p, time.Now()) }

func (m *meter) showAt(p progress, now time.Time) {
	if m.out == nil {
		return
	}
	starting := m.firstAt.IsZero()
	if starting {
		m.first, m.firstAt = p, now
	}
	waited := now.Sub(m.shownAt)
	switch {
	case m.bar != nil && waited >= barPeriod:
		// A line that wraps cannot be redrawn, and a full bar takes no more updates.
		m.bar.Describe(fmt.Sprintf("%.*s", m.width-barWidth-12, m.describe(p, now)))
		_ = m.bar.Set(min(int(p.Done*barSteps), barSteps-1)) // A bar that cannot be drawn is no reason to stop.
	case m.bar == nil && (starting || waited >= linePeriod && p.Done >= m.shown.Done+lineShare):
		fmt.Fprintf(m.out, "%3.0f%%  %s, iteration %d\n", 100*p.Done, m.describe(p, now), p.Iteration)
	default:
		return
	}
	m.shown, m.shownAt = p, now
}

func (m *meter) describe(p progress, now time.Time) string {
	text := fmt.Sprintf("cost %.5g, %s", p.Cost, p.Stage)
	if gained := p.Done - m.first.Done; gained > 0.01 {
		left := time.Duration(float64(now.Sub(m.firstAt)) * max(1-p.Done, 0) / gained)
		return fmt.Sprintf("%s left, %s", left.Round(time.Second), text)
	}
	return text
}

// clear takes the bar off the terminal for good.
func (m *meter) clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar, m.out = nil, nil
	}
}
