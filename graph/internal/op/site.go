package op

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

// moduleDir is where this module's files were when they were compiled. A frame is known
// by its file: a closure that was inlined is named after the user's function.
var moduleDir = func() string {
	_, file, _, _ := runtime.Caller(0)
	return strings.TrimSuffix(file, "graph/internal/op/site.go")
}()

// A Site is the call in the user's program that made a node.
type Site struct {
	callers  []uintptr
	Backward bool // the node belongs to that call's derivative
	Stepwise bool // the node is an op of a scan's body, over all the steps: axis 0 is the step
}

func here() Site {
	var callers [48]uintptr
	n := runtime.Callers(3, callers[:])
	return Site{callers: slices.Clone(callers[:n])}
}

// Call returns the name of the function that the user called, and the user's file:line.
func (s Site) Call() (name, place string) {
	name, places := s.calls()
	if len(places) > 0 {
		place = places[0]
	}
	return name, place
}

// calls returns that name, and each file:line in the user's program, innermost first.
func (s Site) calls() (name string, places []string) {
	frames, named := runtime.CallersFrames(s.callers), false
	for more := len(s.callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		file, ours := strings.CutPrefix(frame.File, moduleDir)
		library := ours && !strings.HasSuffix(file, "_test.go") && (strings.HasPrefix(file, "graph/") || path.Dir(file) == "layers")
		switch {
		case strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "testing."):
		case !library:
			places, named = append(places, fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)), true
		case path.Dir(file) == "graph" && !named, path.Dir(file) == "graph/dist" && len(places) == 0:
			name = frame.Function[strings.LastIndex(frame.Function, ".")+1:]
		case !strings.HasPrefix(file, "graph/internal/"): // a layer, which a scan may have called in turn
			named = named || name != ""
		}
	}
	return name, slices.Compact(places)
}

// String prints the site as "Log at model.go:12", and within a helper function as
// "Log at model.go:12 (called from model.go:30, main.go:8)".
func (s Site) String() string {
	const maxCallers = 8
	name, places := s.calls()
	if name == "" {
		name = "op"
	}
	if s.Backward {
		name = "the derivative of " + name
	}
	if len(places) > 0 {
		name += " at " + places[0]
	}
	if len(places) > 1 {
		name += " (called from " + strings.Join(places[1:min(len(places), 1+maxCallers)], ", ") + ")"
	}
	return name
}
