package dataset

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/format"
	"github.com/seawhip/seawhip/internal/atomicfile"
)

// An Estimate is a model's answer for one quantity, with a value for each row.
type Estimate struct {
	Name             string
	Mean, SD, Lo, Hi []float64
}

// Results returns a table of the key columns, and then NAME_mean, NAME_sd,
// NAME_lo and NAME_hi for each estimate.
func Results(keys []*Column, estimates ...Estimate) (*Table, error) {
	columns := append([]*Column{}, keys...)
	for _, e := range estimates {
		columns = append(columns, Numbers(e.Name+"_mean", e.Mean), Numbers(e.Name+"_sd", e.SD), Numbers(e.Name+"_lo", e.Lo), Numbers(e.Name+"_hi", e.Hi))
	}
	return New(columns...)
}

// WriteCSV writes the table as comma-separated UTF-8. Numbers read back exactly,
// and NaN is an empty cell. Text that a spreadsheet would take for a formula gets
// an apostrophe in front.
func (t *Table) WriteCSV(w io.Writer) error {
	buffer := bufio.NewWriterSize(w, 1<<16)
	out := csv.NewWriter(buffer) // which adopts the buffer, as it is large enough
	cells := t.Names()
	for j, name := range cells {
		cells[j] = defuse(name)
	}
	err := out.Write(cells)
	for row := 0; row < t.Len() && err == nil; row++ {
		for j, c := range t.columns {
			if cells[j] = c.Text(row); c.store.numbers == nil || cells[j] == "-Inf" {
				cells[j] = defuse(cells[j])
			}
		}
		if len(cells) == 1 && cells[0] == "" {
			_, err = buffer.WriteString("\"\"\n") // other programs skip a blank line
		} else {
			err = out.Write(cells)
		}
	}
	if err != nil {
		return err
	}
	return buffer.Flush()
}

// defuse keeps text from becoming a formula, and leaves numbers alone.
func defuse(text string) string {
	if text == "" || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return text
	}
	for _, decimal := range ".," {
		if v, ok := cell.ParseNumber(text, decimal); ok && !math.IsInf(v, 0) {
			return text
		}
	}
	return "'" + text
}

// WriteParquet writes the table as Parquet, if the program imports the package parquet below this one. Numbers are
// doubles, and NaN is null. Text stays text, unless all of a column is plain integers.
func (t *Table) WriteParquet(w io.Writer) error {
	if format.WriteParquet == nil {
		return format.NotLinked("Parquet", "parquet")
	}
	file := &format.Table{Rows: t.Len()}
	for _, c := range t.columns {
		column := format.Column{Name: c.name, Stride: 1}
		if c.store.numbers != nil {
			column.Numbers = make([]float64, c.Len())
			for row := range column.Numbers {
				column.Numbers[row], _ = c.asKey().number(c.stored(row), '.')
			}
		} else {
			var texts cell.Texts
			for row := range c.Len() {
				texts.Add(c.Text(row))
			}
			column.Texts = texts.Finish()
		}
		file.Columns = append(file.Columns, column)
	}
	return format.WriteParquet(w, file)
}

// WriteFile replaces the file at path with what [Table.WriteCSV] writes, or [Table.WriteParquet] if the path ends
// in .parquet. If that fails or the program is killed, the old file stays whole. The path "-" is standard output.
func (t *Table) WriteFile(path string) error {
	switch {
	case path == "-":
		return t.WriteCSV(os.Stdout)
	case strings.EqualFold(filepath.Ext(path), ".parquet"):
		return atomicfile.Write(path, t.WriteParquet)
	}
	return atomicfile.Write(path, t.WriteCSV)
}

// CheckOutput returns an error if path could not be written, or is, under any
// name, one of a run's other files: its inputs, among which "-" is standard input,
// and its other outputs. Call it before long work. It changes nothing, and accepts
// the paths "" and "-".
func CheckOutput(path string, others ...string) error {
	if path == "" || path == "-" {
		return nil
	}
	for _, other := range others {
		if other != "" && overwrites(path, other) {
			return fmt.Errorf("cannot write %s: it is also an input, or another output (%s)", path, other)
		}
	}
	return atomicfile.Check(path)
}

func overwrites(path, other string) bool {
	output, outputErr := os.Stat(path)
	input, inputErr := os.Stat(other)
	if other == "-" {
		input, inputErr = os.Stdin.Stat()
	}
	if outputErr == nil {
		return inputErr == nil && output.Mode().IsRegular() && os.SameFile(output, input)
	}
	output, outputErr = os.Stat(filepath.Dir(path))
	input, inputErr = os.Stat(filepath.Dir(other))
	return outputErr == nil && inputErr == nil && os.SameFile(output, input) && filepath.Base(path) == filepath.Base(other)
}
