package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// binary is the built command, which the tests run as users do.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "seawhip-test-")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "seawhip.exe")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, ".").CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}
	m.Run()
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
}

// A folder is a test's working directory.
type folder struct {
	testing.TB
	dir string
}

func newFolder(t testing.TB) folder { return folder{t, t.TempDir()} }

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) write(name, content string) {
	f.Helper()
	if err := os.WriteFile(f.path(name), []byte(content), 0o666); err != nil {
		f.Fatal(err)
	}
}

func (f folder) read(name string) string {
	f.Helper()
	content, err := os.ReadFile(f.path(name))
	if err != nil {
		f.Fatal(err)
	}
	return string(content)
}

func (f folder) list() (names []string) {
	f.Helper()
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		f.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// generate writes a table row by row.
func (f folder) generate(name, header string, rows int, row func(i int, rng *rand.Rand) string) {
	f.Helper()
	file, err := os.Create(f.path(name))
	if err != nil {
		f.Fatal(err)
	}
	w, rng := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	fmt.Fprintln(w, header)
	for i := range rows {
		fmt.Fprintln(w, row(i, rng))
	}
	if err := w.Flush(); err != nil {
		f.Fatal(err)
	}
	if err := file.Close(); err != nil {
		f.Fatal(err)
	}
}

// chains writes chains.csv: sequences in which y is a function of a and b, plus noise that drifts slowly.
func (f folder) chains(sequences, length int) {
	drift := 0.0
	f.generate("chains.csv", "run,step,a,b,y", sequences*length, func(i int, rng *rand.Rand) string {
		a, b := math.Sin(float64(i)/5)+0.1*rng.NormFloat64(), math.Cos(float64(i)/11)
		drift = 0.9*drift + 0.05*rng.NormFloat64()
		return fmt.Sprintf("r%d,%d,%.4f,%.4f,%.4f", i/length, i%length, a, b, 10+math.Tanh(2*a)-b+drift)
	})
}

// swing is the true value of a channel of waves.
func swing(channel, step int) float64 { return math.Sin(float64(step)/3 + float64(channel)) }

// waves writes two noisy sines, with years as times.
func (f folder) waves(name string, steps int) {
	f.generate(name, "year,p,q", steps, func(i int, rng *rand.Rand) string {
		return fmt.Sprintf("%d,%.4f,%.4f", 1800+i, swing(0, i)+0.05*rng.NormFloat64(), swing(1, i)+0.05*rng.NormFloat64())
	})
}

// An ending is what a finished command left.
type ending struct {
	status         int
	stdout, stderr string
}

// command prepares the binary. Its words are split at spaces.
func (f folder) command(words string) *exec.Cmd {
	cmd := exec.Command(binary, strings.Fields(words)...)
	cmd.Dir = f.dir
	return cmd
}

func (f folder) finish(cmd *exec.Cmd) ending {
	f.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		f.Fatal(err)
	}
	return ending{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// run runs a command that must succeed.
func (f folder) run(words string) ending {
	f.Helper()
	return f.expect(words, 0, "")
}

// expect runs a command that must end with a status, and say something on standard error.
func (f folder) expect(words string, status int, says string) ending {
	f.Helper()
	end := f.finish(f.command(words))
	if end.status != status || !strings.Contains(end.stderr, says) || strings.Contains(end.stderr, "internal error") {
		f.Fatalf("seawhip %s\ngave status %d and %q\nwant status %d and %q", words, end.status, end.stderr, status, says)
	}
	return end
}

// A sheet is a CSV file's cells, header first.
type sheet struct {
	testing.TB
	cells [][]string
}

func (f folder) parse(text string) sheet {
	f.Helper()
	cells, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(cells) == 0 {
		f.Fatalf("no CSV in %q: %v", text, err)
	}
	return sheet{f, cells}
}

func (s sheet) expectShape(header string, rows int) {
	s.Helper()
	if got := strings.Join(s.cells[0], ","); got != header || len(s.cells)-1 != rows {
		s.Fatalf("got %s and %d rows, want %s and %d", got, len(s.cells)-1, header, rows)
	}
}

func (s sheet) numbers(name string) (values []float64) {
	s.Helper()
	column := slices.Index(s.cells[0], name)
	if column < 0 {
		s.Fatalf("no column %s among %v", name, s.cells[0])
	}
	for _, row := range s.cells[1:] {
		v, err := strconv.ParseFloat(row[column], 64)
		if err != nil {
			s.Fatal(err)
		}
		values = append(values, v)
	}
	return values
}

// expectPlot checks that an SVG file has each text.
func (f folder) expectPlot(name string, texts ...string) {
	f.Helper()
	svg := f.read(name)
	for _, text := range texts {
		if !strings.Contains(svg, ">"+text+"</text>") {
			f.Errorf("%s lacks the text %q", name, text)
		}
	}
}
