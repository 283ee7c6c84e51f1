package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// eachRelease calls a test with a copy of each release's files, and the lines of its commands.txt that start with a verb.
func eachRelease(t *testing.T, verb string, test func(f folder, first, rest string)) {
	releases, _ := filepath.Glob("../../testdata/released/*")
	replayed := 0
	for _, release := range releases {
		f := newFolder(t)
		if err := os.CopyFS(f.dir, os.DirFS(release)); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(f.read("commands.txt")) {
			if words, found := strings.CutPrefix(strings.TrimSpace(line), verb+" "); found {
				first, rest, _ := strings.Cut(words, " ")
				t.Run(filepath.Base(release)+"/"+first, func(t *testing.T) { test(folder{t, f.dir}, first, rest) })
				replayed++
			}
		}
	}
	if replayed == 0 {
		t.Fatalf("no release has a line that starts with %q", verb)
	}
}

func TestReleasedModelsGiveTheSameResults(t *testing.T) {
	eachRelease(t, "same", func(f folder, name, command string) {
		got, want := f.run(command+" --quiet").stdout, f.read("results/"+name)
		if filepath.Ext(name) == ".json" {
			f.expectSameJSON("result", f.resultIn(got), f.resultIn(want))
			return
		}
		gotRows, wantRows := f.parse(got), f.parse(want).cells
		gotRows.expectShape(strings.Join(wantRows[0], ","), len(wantRows)-1)
		for i, row := range wantRows {
			if !slices.EqualFunc(gotRows.cells[i], row, sameCell) {
				f.Fatalf("line %d is\n%v, and was\n%v", i+1, gotRows.cells[i], row)
			}
		}
	})
}

func sameCell(got, want string) bool {
	a, errA := strconv.ParseFloat(got, 64)
	b, errB := strconv.ParseFloat(want, 64)
	return got == want || errA == nil && errB == nil && math.Abs(a-b) <= 1e-8*max(1, math.Abs(b))
}

// resultIn decodes the result of --json, whose form is any JSON.
func (f folder) resultIn(text string) any {
	var printed struct{ Result any }
	if err := json.Unmarshal([]byte(text), &printed); err != nil || printed.Result == nil {
		f.Fatalf("no result in %q: %v", text, err)
	}
	return printed.Result
}

// expectSameJSON lets an object gain fields.
func (f folder) expectSameJSON(path string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			f.expectSameJSON(path+"."+key, object[key], value)
		}
	case []any:
		list, _ := got.([]any)
		if len(list) != len(want) {
			f.Fatalf("%s has %d elements, and had %d", path, len(list), len(want))
		}
		for i, value := range want {
			f.expectSameJSON(fmt.Sprintf("%s[%d]", path, i), list[i], value)
		}
	default:
		if !sameCell(fmt.Sprint(got), fmt.Sprint(want)) {
			f.Errorf("%s is %v, and was %v", path, got, want)
		}
	}
}

func TestReleasedCheckpointsResume(t *testing.T) {
	eachRelease(t, "resume", func(f folder, model, checkpoint string) {
		for line := range strings.Lines(f.read("commands.txt")) {
			if command, found := strings.CutSuffix(strings.TrimSpace(line), " -o "+model); found {
				before := f.read(checkpoint)
				said := f.run(strings.TrimPrefix(command, "train ") + " -o resumed.npz --resume --checkpoint " + checkpoint)
				if kept := regexp.MustCompile(`old checkpoint is now (\S+),`).FindStringSubmatch(said.stdout + said.stderr); kept != nil {
					if f.read(kept[1]) != before {
						f.Errorf("%s is not the old checkpoint", kept[1])
					}
				} else if !strings.Contains(said.stdout+said.stderr, "Training resumed") {
					f.Errorf("the run neither resumed nor kept the checkpoint:\n%v", said)
				}
				return
			}
		}
		f.Fatalf("no line trains %s", model)
	})
}
