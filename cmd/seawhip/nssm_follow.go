package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/internal/atomicfile"
	"github.com/seawhip/seawhip/models/nssm"
)

// follow prints scores as their rows arrive, and episodes as they end. It keeps none of them.
func (cmd nssmScore) follow(ctx context.Context, c *console, options nssm.ScoreOptions) (err error) {
	path := cmp.Or(cmd.Data, standardStream)
	if strings.EqualFold(filepath.Ext(cmd.Output), ".parquet") {
		return usagef("--follow writes rows one by one, so -o must name a CSV file")
	}
	if err := cmd.check(cmd.Model, path); err != nil {
		return err
	}
	model, err := nssm.Load(cmd.Model)
	if err != nil {
		return err
	}
	in, name := os.Stdin, "standard input"
	if path != standardStream {
		if in, err = os.Open(path); err != nil {
			return fmt.Errorf("cannot read %s: %w", path, atomicfile.Cause(err))
		}
		defer in.Close() //nolint:errcheck // only read
		name = path
	}
	out := rowWriter{console: c, path: cmd.Output}
	defer func() { err = errors.Join(err, out.close()) }()
	summary := alarmSummary{Rate: options.Alarms}
	for scored, err := range model.Follow(ctx, dataset.Follow(in, name, cmd.options()), options) {
		if err != nil {
			return err
		}
		if rows := scored.Scores; rows != nil {
			c.noteFirst(rows.Notes())
			if err := out.write(rows); err != nil {
				return err
			}
			summary.Rows += rows.Len()
		}
		summary.count(scored.Episodes)
		for _, e := range scored.Episodes {
			c.say("episode: %v", e)
		}
	}
	if options.Alarms == 0 {
		return c.finish(rowCount{summary.Rows})
	}
	return c.finish(summary)
}

// noteFirst is note, but keeps only the first notes of an endless run for its summary.
func (c *console) noteFirst(notes []string) {
	const most = 100
	c.note(notes...)
	c.notes = c.notes[:min(len(c.notes), most)]
}

// A rowWriter writes tables under one header. A file is replaced only once there is a row for it.
type rowWriter struct {
	*console
	path   string
	out    io.Writer
	file   *os.File
	header int // its length
}

func (w *rowWriter) write(rows *dataset.Table) (err error) {
	var text bytes.Buffer
	skip := w.header
	if w.out == nil {
		if err := errors.Join(rows.Take([]int{}).WriteCSV(&text), w.open()); err != nil {
			return err
		}
		w.header = text.Len()
		text.Reset()
	}
	if err := rows.WriteCSV(&text); err != nil {
		return err
	}
	_, err = w.out.Write(text.Bytes()[skip:])
	return err
}

func (w *rowWriter) open() (err error) {
	if w.path == standardStream {
		w.out, w.stdoutTaken = w.stdout, true
		return nil
	}
	if w.file, err = os.Create(w.path); err == nil {
		w.out = w.file
	}
	return w.wrote(w.path, err)
}

func (w *rowWriter) close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}
