package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/seawhip/seawhip/optim/cluster"
)

// A console tells the user what a command did: in words, as JSON, or not at all.
type console struct {
	stdout, stderr io.Writer
	quiet, json    bool
	start          time.Time
	// stdoutTaken says that rows of results went to standard output.
	stdoutTaken  bool
	notes, files []string
	world        *cluster.World // nil in a command that ranks do not share
}

func newConsole(stdout, stderr io.Writer, quiet, json bool) *console {
	return &console{stdout: stdout, stderr: stderr, quiet: quiet, json: json, start: time.Now(), notes: []string{}, files: []string{}}
}

// say prints a line for people to read.
func (c *console) say(format string, args ...any) {
	if !c.quiet && !c.json {
		fmt.Fprintln(c.stderr, strings.TrimRight(fmt.Sprintf(format, args...), "\n"))
	}
}

// note reports something that the user may not expect.
func (c *console) note(notes ...string) {
	for _, note := range notes {
		note = withFlagNames(note)
		c.say("note: %s", note)
		c.notes = append(c.notes, note)
	}
}

// sayColumns shows which columns took a role, since by default it is all that are left.
func (c *console) sayColumns(role string, names []string) {
	const most = 12
	switch {
	case len(names) > most:
		c.say("%s: %s and %d more", role, strings.Join(names[:most], ", "), len(names)-most)
	case len(names) > 0:
		c.say("%s: %s", role, strings.Join(names, ", "))
	}
}

// wrote records a file as written, unless the write failed.
func (c *console) wrote(path string, err error) error {
	if err == nil {
		c.files = append(c.files, path)
	}
	return err
}

// A rowCount is the summary of a command whose results are rows.
type rowCount struct {
	Rows int `json:"rows"`
}

func (rowCount) String() string { return "" }

// finish ends a command with its summary and the files that it wrote.
func (c *console) finish(summary fmt.Stringer) error {
	if c.json {
		return c.printJSON(summary)
	}
	if text := summary.String(); text != "" {
		c.say("%s", withFlagNames(text))
	}
	c.listFiles()
	return nil
}

// answer ends a command whose summary is the very thing asked for: it goes to standard output, quiet or not.
func (c *console) answer(summary fmt.Stringer) error {
	if c.json {
		return c.printJSON(summary)
	}
	_, err := fmt.Fprintln(c.stdout, strings.TrimRight(withFlagNames(summary.String()), "\n"))
	c.listFiles()
	return err
}

func (c *console) listFiles() {
	if len(c.files) > 0 {
		c.say("wrote %s (%s)", strings.Join(c.files, ", "), time.Since(c.start).Round(10*time.Millisecond))
	}
}

func (c *console) printJSON(summary fmt.Stringer) error {
	out := c.stdout
	if c.stdoutTaken {
		out = c.stderr
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Result  fmt.Stringer `json:"result"`
		Notes   []string     `json:"notes"`
		Files   []string     `json:"files"`
		Seconds float64      `json:"seconds"`
	}{summary, c.notes, c.files, time.Since(c.start).Round(time.Millisecond).Seconds()})
}

// terminalWidth returns the number of columns that w shows, or 0 if it is no terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}
