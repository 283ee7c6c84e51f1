package op

import (
	"fmt"
	"path"
	"runtime"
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
	var callers [16]uintptr
	n := runtime.Callers(3, callers[:])
	return Site{callers: callers[:n]}
}

// Call returns the name of the function that the user called, and the user's file:line.
func (s Site) Call() (name, place string) {
	frames := runtime.CallersFrames(s.callers)
	for more := len(s.callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		place = fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		file, ours := strings.CutPrefix(frame.File, moduleDir)
		switch {
		case !ours || strings.HasSuffix(file, "_test.go"):
			return name, place
		case path.Dir(file) == "graph":
			name = frame.Function[strings.LastIndex(frame.Function, ".")+1:]
		case !strings.HasPrefix(file, "graph/internal/") && path.Dir(file) != "layers":
			return name, place
		}
	}
	return name, place
}

// String prints the site as "Log at model.go:12".
func (s Site) String() string {
	name, place := s.Call()
	if name == "" {
		name = "op"
	}
	if s.Backward {
		name = "the derivative of " + name
	}
	return name + " at " + place
}
