//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A job is a training command that lasts long enough to be stopped, and a use of its model.
type job struct {
	name, train, apply string
	// writeData takes the number of rows.
	writeData func(f folder, rows int)
	rows      int
}

var jobs = []job{
	{"ccnf", trainChains, "ccnf predict model chains.csv", func(f folder, rows int) { f.chains(rows/50, 50) }, 600},
	{"nssm", trainWaves + " --iterations 60", "nssm smooth model waves.csv", func(f folder, rows int) { f.waves("waves.csv", rows) }, 150},
}

// begin starts a command and returns once it has reported progress.
func (f folder) begin(words string) (*exec.Cmd, io.ReadCloser) {
	f.Helper()
	cmd := f.command(words)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		f.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		f.Fatal(err)
	}
	if line, err := bufio.NewReader(stderr).ReadString('\n'); err != nil || !strings.Contains(line, "cost") {
		f.Fatalf("got %q, %v", line, err)
	}
	return cmd, stderr
}

func (f folder) signal(cmd *exec.Cmd, signal os.Signal) {
	f.Helper()
	if err := cmd.Process.Signal(signal); err != nil {
		f.Fatal(err)
	}
}

func TestCtrlCSavesTheBestModel(t *testing.T) {
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			f := newFolder(t)
			j.writeData(f, j.rows)
			cmd, stderr := f.begin(j.train + " -o model")
			f.signal(cmd, os.Interrupt)
			said, _ := io.ReadAll(stderr)
			if err := cmd.Wait(); err != nil || !strings.Contains(string(said), "saved the best model so far in model") {
				t.Fatalf("got %v and %q", err, said)
			}
			if rows := len(f.parse(f.run(j.apply).stdout).cells) - 1; rows != j.rows {
				t.Errorf("the model gave %d rows", rows)
			}
		})
	}
}

// A closing terminal sends SIGHUP twice.
func TestRepeatedSignalsDoNotLoseTheModel(t *testing.T) {
	for _, request := range []os.Signal{syscall.SIGHUP, syscall.SIGTERM} {
		if signal.Ignored(request) {
			continue // by the command too, which inherits that
		}
		f, j := newFolder(t), jobs[1]
		j.writeData(f, j.rows)
		cmd, stderr := f.begin(j.train + " -o model")
		go func() {
			for cmd.Process.Signal(request) == nil {
				time.Sleep(time.Millisecond)
			}
		}()
		said, _ := io.ReadAll(stderr)
		_ = cmd.Wait() // once all is saved, a signal may end the program
		if !strings.Contains(string(said), "saved the best model so far in model") {
			t.Fatalf("after %v: %q", request, said)
		}
		f.run(j.apply)
	}
}

// In `seawhip train 2>&1 | tee log`, Ctrl-C ends tee as well.
func TestCtrlCSavesAfterTheReaderHasGone(t *testing.T) {
	f, j := newFolder(t), jobs[0]
	j.writeData(f, j.rows)
	cmd, stderr := f.begin(j.train + " -o model")
	if err := stderr.Close(); err != nil {
		t.Fatal(err)
	}
	f.signal(cmd, os.Interrupt)
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	f.run(j.apply)
}

func TestAStoppedRunResumesToTheSameModel(t *testing.T) {
	if testing.Short() {
		t.Skip("runs whole searches")
	}
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			f := newFolder(t)
			j.writeData(f, j.rows)
			f.run(j.train + " -o model")
			want := f.run(j.apply).stdout

			train := j.train + " -o model --checkpoint state"
			cmd, _ := f.begin(train)
			for deadline := time.Now().Add(time.Minute); !slices.Contains(f.list(), "state") && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			f.signal(cmd, os.Kill)
			if cmd.Wait() == nil {
				t.Fatal("the run ended before it was killed")
			}
			if f.run(j.apply).stdout != want {
				t.Error("the kill damaged the old model")
			}
			f.run("inspect state")

			f.expect(train+" --resume --seed 9", exitFailure, "state")
			j.writeData(f, j.rows-50)
			f.expect(train+" --resume", exitFailure, "state")
			j.writeData(f, j.rows)

			cmd, stderr := f.begin(train + " --resume")
			f.signal(cmd, os.Interrupt)
			said, _ := io.ReadAll(stderr)
			if err := cmd.Wait(); err != nil || f.run(j.apply).stdout == want {
				t.Fatalf("Ctrl-C left no unfinished model: %v, %s", err, said)
			}
			f.run(train + " --resume")
			if f.run(j.apply).stdout != want {
				t.Error("the resumed run gave another model")
			}
		})
	}
}

func TestTimeLimit(t *testing.T) {
	for _, j := range jobs {
		f := newFolder(t)
		j.writeData(f, j.rows)
		f.expect(j.train+" -o model --time-limit 1ms", 0, "time limit")
		f.run(j.apply)
	}
}

func TestAFailedWriteLeavesTheOldFileWhole(t *testing.T) {
	f := newFolder(t)
	f.chains(4, 30)
	f.run(trainChains + " --quick -o model")
	for _, name := range []string{"old", "old.png"} {
		f.write(name, "old")
	}
	before := f.list()
	for _, words := range []string{trainChains + " --quick -o old", "ccnf predict model chains.csv -o old", "ccnf predict model chains.csv --plot old.png"} {
		// A limit of one block on the size of files stands in for a full disk.
		cmd := exec.Command("sh", "-c", `ulimit -f 1 && exec "$0" `+words, binary)
		cmd.Dir = f.dir
		if end := f.finish(cmd); end.status != exitFailure || !strings.Contains(end.stderr, "old") {
			t.Errorf("seawhip %s: status %d, %q", words, end.status, end.stderr)
		}
		if f.read("old") != "old" || f.read("old.png") != "old" || !slices.Equal(f.list(), before) {
			t.Errorf("seawhip %s: changed the folder, which has %v", words, f.list())
		}
	}
}

func TestAModelWhoseFolderVanishesIsSavedElsewhere(t *testing.T) {
	f, j := newFolder(t), jobs[0]
	j.writeData(f, j.rows)
	t.Setenv("TMPDIR", t.TempDir())
	if err := os.Mkdir(f.path("out"), 0o777); err != nil {
		t.Fatal(err)
	}
	cmd, stderr := f.begin(j.train + " -o out/model")
	if err := os.Remove(f.path("out")); err != nil {
		t.Fatal(err)
	}
	f.signal(cmd, os.Interrupt)
	said, _ := io.ReadAll(stderr)
	_, rest, found := strings.Cut(string(said), "The model was saved in ")
	if cmd.Wait() == nil || !found {
		t.Fatalf("got %q", said)
	}
	f.run("inspect " + strings.Fields(rest)[0])
}
