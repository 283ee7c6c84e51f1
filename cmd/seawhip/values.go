package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/report"
)

// These are the types of flags that take fewer values than their Go type holds.

// A count is a whole number from 1. Zero stands for a flag that was not given.
type count int

func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 32)
	if err != nil || n < 1 {
		return fmt.Errorf("expected a whole number from 1 to %d, got %q", math.MaxInt32, text)
	}
	*c = count(n)
	return nil
}

// A level is the probability that an interval holds.
type level float64

func (l *level) UnmarshalText(text []byte) error {
	p, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(0 < p && p < 1) {
		return fmt.Errorf("expected a probability between 0 and 1, such as 0.95, got %q", text)
	}
	*l = level(p)
	return nil
}

// A timeLimit is a positive duration. A bare number counts seconds.
type timeLimit time.Duration

func (l *timeLimit) UnmarshalText(text []byte) error {
	spelt := string(text)
	if _, err := strconv.ParseFloat(spelt, 64); err == nil {
		spelt += "s"
	}
	d, err := time.ParseDuration(spelt)
	if err != nil || d <= 0 {
		return fmt.Errorf("expected a time such as 90s, 5m or 1h30m, got %q", text)
	}
	*l = timeLimit(d)
	return nil
}

// A plotPath names a file whose extension is that of an image format.
type plotPath string

func (p *plotPath) UnmarshalText(text []byte) error {
	*p = plotPath(text)
	_, err := report.FormatOf(string(text))
	return err
}

// otherFormats are extensions that promise something other than CSV or Parquet.
var otherFormats = []string{".gz", ".json", ".npy", ".npz", ".png", ".svg", ".tsv", ".xls", ".xlsx", ".zip"}

// csvPaths decodes the flags tagged type:"csv". It refuses a name that would mislead, or that may be a model's.
var csvPaths = kong.NamedMapper("csv", kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
	var path string
	if err := ctx.Scan.PopValueInto("file", &path); err != nil {
		return err
	}
	if extension := filepath.Ext(path); slices.Contains(otherFormats, strings.ToLower(extension)) {
		return fmt.Errorf("results are CSV or Parquet, so %s must not end in %s", path, extension)
	}
	target.SetString(path)
	return nil
}))

// A list has commas between its items. Its flag may be repeated, and its value may start with a minus.
type list string

func (l *list) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() || token.Type == kong.UntypedToken && flagWord.MatchString(token.String()) {
		return errors.New("expected a comma-separated list")
	}
	if *l != "" {
		*l += ","
	}
	*l += list(token.String())
	return nil
}

var flagWord = regexp.MustCompile(`^--?[a-z]`)

// A timeStep is the distance between rows, or zero if its flag was not given.
type timeStep dataset.Step

func (s *timeStep) UnmarshalText(text []byte) error {
	step, err := dataset.ParseStep(string(text))
	*s = timeStep(step)
	return err
}

func (s timeStep) String() string {
	if dataset.Step(s).IsZero() {
		return ""
	}
	return dataset.Step(s).String()
}

// A separator is the character between cells.
type separator rune

func (s *separator) UnmarshalText(text []byte) error {
	r, ok := map[string]rune{
		",": ',', "comma": ',', ";": ';', "semicolon": ';', "|": '|', "pipe": '|',
		"\t": '\t', `\t`: '\t', "tab": '\t', " ": ' ', "space": ' ',
	}[string(text)]
	if !ok {
		return fmt.Errorf("expected comma, semicolon, tab, pipe or space, got %q", text)
	}
	*s = separator(r)
	return nil
}

// A decimalMark is the character before a number's fraction.
type decimalMark rune

func (d *decimalMark) UnmarshalText(text []byte) error {
	r, ok := map[string]rune{".": '.', "point": '.', ",": ',', "comma": ','}[string(text)]
	if !ok {
		return fmt.Errorf("expected point or comma, got %q", text)
	}
	*d = decimalMark(r)
	return nil
}

// checkAmount refuses a flag's value if it is negative or not finite.
func checkAmount(flag string, v float64) error {
	if !(v >= 0) || math.IsInf(v, 0) {
		return usagef("%s: expected a number from 0, got %g", flag, v)
	}
	return nil
}

// A columnPair names two columns, or none if its flag was not given.
type columnPair struct{ names []string }

func (p *columnPair) UnmarshalText(text []byte) error {
	if p.names = kong.SplitEscaped(string(text), ','); len(p.names) != 2 {
		return fmt.Errorf("expected two columns with a comma between them, got %q", text)
	}
	return nil
}

// seasons are periods in steps, or none; with neither they are left to be found.
type seasons struct {
	periods []float64
	none    bool
}

func (s *seasons) UnmarshalText(text []byte) error {
	word := strings.ToLower(string(text))
	if *s = (seasons{none: word == "none"}); s.none || word == "auto" {
		return nil
	}
	for part := range strings.SplitSeq(word, ",") {
		period, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || !(period >= 2) {
			return fmt.Errorf("expected auto, none, or periods of 2 steps or more such as 24,168, got %q", text)
		}
		s.periods = append(s.periods, period)
	}
	return nil
}
