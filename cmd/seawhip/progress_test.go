package main

import (
	"strings"
	"testing"
	"time"
)

func TestAPipeGetsAFewPlainLines(t *testing.T) {
	var out strings.Builder
	m := newConsole(nil, &out, false, false).newMeter()
	start := time.Unix(0, 0)
	for i := 128; i < 256; i++ { // A resumed run, which starts half done.
		m.showAt(progress{"fitting", i, 1.5, float64(i) / 256}, start.Add(time.Duration(i)*time.Second))
	}
	m.clear()
	want := ` 50%  cost 1.5, fitting, iteration 128
 70%  1m16s left, cost 1.5, fitting, iteration 180
 91%  24s left, cost 1.5, fitting, iteration 232
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestTheBarFitsItsTerminal(t *testing.T) {
	const width = 70
	var out strings.Builder
	m := newMeter(&out, width)
	start := time.Unix(0, 0)
	for i := range 11 {
		m.showAt(progress{strings.Repeat("stage ", 30), i, 2.5, float64(i) / 10}, start.Add(time.Duration(i)*time.Second))
	}
	m.clear()
	frames := strings.Split(out.String(), "\r")
	for _, frame := range frames {
		if len([]rune(frame)) >= width || strings.Contains(frame, "\n") {
			t.Errorf("the frame %q does not fit", frame)
		}
	}
	if !strings.Contains(out.String(), "3s left, cost 2.5") || strings.TrimSpace(frames[len(frames)-2]) != "" {
		t.Errorf("got %q", frames)
	}
}
