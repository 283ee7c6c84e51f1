package main

import (
	"io"
	"os"
	"slices"
	"strings"
	_ "time/tzdata" // for --time-zone on a machine that has no zones

	"github.com/seawhip/seawhip/dataset"
	_ "github.com/seawhip/seawhip/dataset/parquet"
	_ "github.com/seawhip/seawhip/dataset/xlsx"
	"github.com/seawhip/seawhip/internal/atomicfile"
	"github.com/seawhip/seawhip/internal/mpi"
	"github.com/seawhip/seawhip/internal/report"
)

// standardStream is the path that stands for standard input or output.
const standardStream = "-"

// readFlags settle what a file leaves open. But for those that name lines or parts of a file, they apply to edge files too.
type readFlags struct {
	Separator separator   `group:"reading" placeholder:"CHAR" help:"What stands between cells: comma, semicolon, tab, pipe or space."`
	Decimal   decimalMark `group:"reading" placeholder:"CHAR" help:"The decimal mark: point or comma."`
	DateOrder *string     `group:"reading" placeholder:"ORDER" enum:"dmy,mdy,ymd" help:"How dates such as 01/02/20 are meant: dmy, mdy or ymd."`
	Header    *bool       `group:"reading" negatable:"" help:"Whether the first row has names. If not, columns are x1, x2 and so on."`
	Array     string      `group:"reading" placeholder:"NAME" help:"Which array of an .npz file to read."`
	Sheet     string      `group:"reading" placeholder:"NAME" help:"Which sheet of a workbook, or file of a zip archive, to read."`
	Encoding  string      `group:"reading" placeholder:"NAME" help:"The encoding of text that is not UTF-8, such as windows-1252."`
	Missing   list        `group:"reading" placeholder:"MARKS" help:"What else stands for a missing value, as in -9999,?."`
	Skip      list        `group:"reading" placeholder:"LINES" help:"Lines to leave out, as in 1,3-4,26-."`
	Keep      list        `group:"reading" placeholder:"LINES" help:"Lines that are rows, though they look like units, totals or notes."`
}

func (f readFlags) options() *dataset.Options {
	options := &dataset.Options{
		Separator: rune(f.Separator), Decimal: rune(f.Decimal), Array: f.Array, Sheet: f.Sheet, Encoding: f.Encoding,
		Missing: string(f.Missing), Skip: string(f.Skip), Keep: string(f.Keep),
	}
	if f.DateOrder != nil {
		options.DateOrder = dataset.DateOrder(*f.DateOrder)
	}
	if f.Header != nil {
		options.Header = dataset.NoHeader
		if *f.Header {
			options.Header = dataset.WithHeader
		}
	}
	return options
}

func (f readFlags) read(c *console, path string) (*dataset.Table, error) {
	if _, err := os.Stat(path); err != nil && strings.Contains(path, rankMark) {
		return nil, usagef("%s: only \"ccnf train\" takes a part for each rank; this command needs all the data in one file", path)
	}
	if err := c.checkSameFiles(path); err != nil {
		return nil, err
	}
	return f.readOwn(c, path)
}

// readOwn reads a file that other ranks need not have.
func (f readFlags) readOwn(c *console, path string) (*dataset.Table, error) {
	table, err := dataset.ReadFile(path, f.options())
	if err != nil {
		return nil, err
	}
	c.note(table.Notes()...)
	return table, nil
}

type levelFlag struct {
	Level level `default:"0.9" placeholder:"P" help:"The probability that an interval holds (default ${default})."`
}

// resultFlags say where the results of a command go.
type resultFlags struct {
	Output string   `short:"o" default:"-" type:"csv" placeholder:"FILE" help:"Write the results to this CSV or .parquet file instead of standard output."`
	Plot   plotPath `placeholder:"FILE" help:"Plot the results in this .png or .svg file."`
}

func (f resultFlags) check(inputs ...string) error {
	return checkOutputs([]string{f.Output, string(f.Plot)}, inputs)
}

// deliver writes rows of results and their plot, and ends the command.
func (f resultFlags) deliver(c *console, results *dataset.Table, draw drawing) error {
	c.note(results.Notes()...)
	if err := c.writeTable(f.Output, results); err != nil {
		return err
	}
	if err := c.writePlot(f.Plot, draw); err != nil {
		return err
	}
	return c.finish(rowCount{results.Len()})
}

// checkOutputs refuses, before any work is done, an output that cannot be
// written or that would overwrite an input or another output. Only rank 0 need have a place for them.
func checkOutputs(outputs, inputs []string) error {
	if mpi.Follows() {
		return nil
	}
	if i := slices.Index(inputs, standardStream); i >= 0 && slices.Contains(inputs[i+1:], standardStream) {
		return usagef("only one file can come from standard input")
	}
	for i, path := range outputs {
		if path == standardStream && slices.Contains(outputs[:i], path) {
			return usagef("only one result can go to standard output: name a file with -o")
		}
		if err := dataset.CheckOutput(path, slices.Concat(inputs, outputs[:i])...); err != nil {
			return err
		}
	}
	return nil
}

func (c *console) writeTable(path string, table *dataset.Table) error {
	if !c.writes() {
		return nil
	}
	if path == standardStream {
		c.stdoutTaken = true
		return table.WriteCSV(c.stdout)
	}
	return c.wrote(path, table.WriteFile(path))
}

// A drawing makes a figure. It is called only if a plot was asked for.
type drawing func() (*report.Figure, error)

func drawn(figure *report.Figure) drawing {
	return func() (*report.Figure, error) { return figure, nil }
}

func (c *console) writePlot(path plotPath, draw drawing) error {
	if path == "" || !c.writes() {
		return nil
	}
	format, err := report.FormatOf(string(path))
	if err != nil {
		return err
	}
	figure, err := draw()
	if err != nil {
		return err
	}
	return c.wrote(string(path), atomicfile.Write(string(path), func(w io.Writer) error { return figure.Write(w, format) }))
}
