//go:build mpi && linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// These tests need mpiexec on the path, and GOFLAGS=-tags=mpi so that the binary has MPI too. .ci/mpi-test sees to that.

func (f folder) onRanks(n int, words string) *exec.Cmd {
	// Each rank first writes its process id to a file.
	args := []string{"-n", strconv.Itoa(n), "sh", "-c", `echo $$ >"pid-$PMI_RANK$OMPI_COMM_WORLD_RANK"; exec "$0" "$@"`, binary}
	cmd := exec.CommandContext(f.Context(), "mpiexec", append(args, strings.Fields(words)...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Dir = f.dir
	return cmd
}

// expectOnRanks runs a command that must succeed or fail, and say something exactly once.
func (f folder) expectOnRanks(n int, words string, succeeds bool, says string) ending {
	f.Helper()
	end := f.finish(f.onRanks(n, words))
	if (end.status == 0) != succeeds || says != "" && strings.Count(end.stderr, says) != 1 {
		f.Fatalf("%d ranks of seawhip %s\ngave status %d and %q\nwant %q once", n, words, end.status, end.stderr, says)
	}
	return end
}

func smallTables(t *testing.T) folder {
	f := newFolder(t)
	f.chains(12, 25)
	f.waves("waves.csv", 100)
	return f
}

const (
	searchChains = "ccnf train chains.csv --target y,b --sequence run --time step --similarity lag:1 --iterations 12 --gates 4 --penalty-theta 1"
	searchWaves  = trainWaves + " --iterations 20 --fits 4"
)

// sharedJobs write the file "out".
var sharedJobs = map[string]string{
	"ccnf":     searchChains,
	"nssm":     searchWaves,
	"each":     "nssm train chains.csv --outputs y --sequence run --time step --each --quick --iterations 5",
	"backtest": "nssm backtest waves.csv --time year --steps 4 --origins 3 --quick --iterations 5",
	"hmm":      "hmm train waves.csv --time year --iterations 10 --lags 0",
	"regimes":  trainWaves + " --regimes 2 --hidden 3 --iterations 10",
	"cv":       "ccnf cv chains.csv --target y --sequence run --time step --similarity lag:1 --quick --folds 3",
}

func TestMPIGivesTheBytesOfOneProcess(t *testing.T) {
	for name, words := range sharedJobs {
		t.Run(name, func(t *testing.T) {
			f := smallTables(t)
			f.run(words + " -o want")
			for n := 2; n <= 3; n++ {
				out := fmt.Sprint("out", n)
				if f.expectOnRanks(n, words+" -o "+out, true, "wrote "+out); f.read(out) != f.read("want") {
					t.Errorf("%d ranks differ from one process", n)
				}
			}
		})
	}
}

// disturb starts three ranks afresh, and signals one of them once there is a checkpoint. On a busy machine
// the search may finish first, and is then run again.
func (f folder) disturb(words string, rank int, signal syscall.Signal) (end ending) {
	for range 3 {
		if err := errors.Join(os.RemoveAll(f.path("state")), os.RemoveAll(f.path("model"))); err != nil {
			f.Fatal(err)
		}
		ctx, cancel := context.WithCancel(f.Context())
		var watching sync.WaitGroup
		watching.Go(func() { f.signalAtCheckpoint(ctx, rank, signal) })
		end = f.finish(f.onRanks(3, words))
		cancel()
		watching.Wait()
		if !slices.Contains(f.list(), "model") || strings.Contains(end.stderr, "interrupted") {
			break
		}
	}
	return end
}

func (f folder) signalAtCheckpoint(ctx context.Context, rank int, signal syscall.Signal) {
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if _, err := os.Stat(f.path("state")); err == nil {
			text, _ := os.ReadFile(f.path(fmt.Sprint("pid-", rank)))
			if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
				_ = syscall.Kill(pid, signal) // it may have gone
			}
			return
		}
	}
}

func TestMPILosesNothingToAFault(t *testing.T) {
	for name, words := range map[string]string{"ccnf": searchChains, "nssm": trainWaves + " --iterations 60 --fits 4"} {
		t.Run(name, func(t *testing.T) {
			f := smallTables(t)
			f.run(words + " -o want")
			words += " --checkpoint state -o model"
			end := f.disturb(words, 1, syscall.SIGKILL)
			if said := strings.ToLower(end.stdout + end.stderr); end.status == 0 || !strings.Contains(said, "killed") || slices.Contains(f.list(), "model") {
				t.Fatalf("after a kill: %+v", end)
			}
			if f.expectOnRanks(2, words+" --resume", true, "Training resumed"); f.read("model") != f.read("want") {
				t.Error("two ranks resumed to another model")
			}

			if end := f.disturb(words, 2, syscall.SIGINT); end.status != 0 || strings.Count(end.stderr, "interrupted: saved") != 1 {
				t.Fatalf("after Ctrl-C: %+v", end)
			}
			f.run("inspect model")
			if f.run(words + " --resume"); f.read("model") != f.read("want") {
				t.Error("one process resumed to another model")
			}
		})
	}
}

func TestMPIEndsEarlyWithOneMessage(t *testing.T) {
	f := smallTables(t)
	f.expectOnRanks(3, trainChains+" --restarts 100 --time-limit 50ms -o model", true, "time limit")
	f.expectOnRanks(2, "ccnf train chains.csv --target nothing -o model", false, "nothing")
	f.expectOnRanks(2, "ccnf train - --target y -o model", false, "in a file")
	f.expectOnRanks(2, "ccnf train", false, "--help")
	f.expectOnRanks(2, "hmm train part-{rank}.csv -o model", false, "in one file")
	if end := f.expectOnRanks(2, "ccnf predict model chains.csv", true, "rank 0 alone"); strings.Count(end.stdout, "y_mean") != 1 {
		t.Error("the predictions were not printed once")
	}
}

// Each rank works in a folder of its own, as on machines that share no disk.
func TestMPIComparesWhatTheRanksSee(t *testing.T) {
	f := newFolder(t)
	apart := func(extra, want string) {
		t.Helper()
		cmd := f.onRanks(2, "ccnf train nodes.csv --target y --node id --similarity file:edges.csv --quick --iterations 3 -o out/model")
		cmd.Args[slices.Index(cmd.Args, "-c")+1] = `rank=$PMI_RANK$OMPI_COMM_WORLD_RANK; cd $rank; exec "$0" "$@" ` + extra
		if end := f.finish(cmd); strings.Count(end.stderr, want) != 1 {
			t.Errorf("got %q, want %q once", end.stderr, want)
		}
	}
	if err := errors.Join(os.MkdirAll(f.path("0/out"), 0o700), os.Mkdir(f.path("1"), 0o700)); err != nil {
		t.Fatal(err)
	}
	const nodes, edges = "id,x,y\na,1,2\nb,2,3\nc,4,3\nd,5,7\n", "from,to\na,b\n"
	for _, rank := range []string{"0", "1"} {
		f.write(rank+"/nodes.csv", nodes)
		f.write(rank+"/edges.csv", edges)
	}
	apart("", "wrote out/model")
	apart("--seed $rank", "the command is not the same for rank 1")
	f.write("1/nodes.csv", nodes+"e,1,1\n")
	apart("", "nodes.csv is not the same for rank 1")
	f.write("1/edges.csv", edges+"b,c\n")
	apart("", "edges.csv is not the same for rank 1")
}

func TestMPIIsAskedForByTheDefaultBuild(t *testing.T) {
	f := smallTables(t)
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-tags=", "-o", f.path("plain"), ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	cmd := f.onRanks(2, searchChains+" -o model")
	cmd.Args[slices.Index(cmd.Args, binary)] = f.path("plain")
	if end := f.finish(cmd); end.status == 0 || !strings.Contains(end.stderr, "-tags mpi") || slices.Contains(f.list(), "model") {
		t.Errorf("%+v", end)
	}
}

// part deals the sequences of chains.csv, which have so many rows, to some files. It leaves that to awk, as the
// peak memory of this process would count as that of the commands that it starts.
func (f folder) part(files, length int) {
	const script = `NR == 1 { for (i = 0; i < %[1]d; i++) print > ("part-" i ".csv"); next } { print > ("part-" int((NR - 2) / %[2]d) %% %[1]d ".csv") }`
	cmd := exec.Command("awk", fmt.Sprintf(script, files, length), "chains.csv")
	cmd.Dir = f.dir
	if end := f.finish(cmd); end.status != 0 {
		f.Fatal(end.stderr)
	}
}

const fitChains = " --target y --sequence run --time step --similarity lag:1 --gates 4"

func TestMPITrainsOnParts(t *testing.T) {
	f := newFolder(t)
	f.chains(18, 25)
	predictions := func() []float64 { return f.parse(f.run("ccnf predict model chains.csv").stdout).numbers("y_mean") }
	f.run("ccnf train chains.csv --quick -o model" + fitChains)
	want := predictions()
	for n := 2; n <= 3; n++ {
		f.part(n, 25)
		f.expectOnRanks(n, "ccnf train part-{rank}.csv --quick -o model"+fitChains, true, "wrote model")
		if miss := rmse(predictions(), want); math.IsNaN(miss) || miss > 0.01 {
			t.Errorf("%d parts miss one process's predictions by %g", n, miss)
		}
	}
	words := "ccnf train part-{rank}.csv -o model" + fitChains
	if end := f.disturb(words+" --checkpoint state", 1, syscall.SIGINT); end.status != 0 || !strings.Contains(end.stderr, "interrupted: saved") {
		t.Errorf("after Ctrl-C: %+v", end)
	}
	f.expectOnRanks(2, words, false, "part-2.csv would be left out")
	f.expectOnRanks(4, words, false, "part-3.csv")
	f.write("part-1.csv", strings.Replace(f.read("part-1.csv"), ",a,", ",other,", 1))
	f.expectOnRanks(3, words, false, `part-1.csv has the column "other"`)
}

// BenchmarkMPI times the whole command on one rank of one core, and on two. The peak memory is the largest rank's.
// The fits are alike and independent; a search's come in rounds, a few at a time.
func BenchmarkMPI(b *testing.B) {
	b.Setenv("GOMAXPROCS", "1")
	b.Setenv("UCX_MEM_EVENTS", "no") // as in .ci/mpi-test
	for _, mode := range []struct {
		name, words string
		sequences   int
	}{
		{"fits", "ccnf train chains.csv --quick --restarts 16 --iterations 100", 300},
		{"search", "ccnf train chains.csv", 40},
		{"rows", "ccnf train part-{rank}.csv --quick --iterations 100", 5000},
	} {
		for n := 1; n <= 2; n++ {
			b.Run(fmt.Sprintf("%s/ranks=%d", mode.name, n), func(b *testing.B) {
				f := newFolder(b)
				f.chains(mode.sequences, 200)
				f.part(n, 200)
				measure(b, f, func() *exec.Cmd {
					return f.onRanks(n, mode.words+" -o model --target y --sequence run --time step --similarity lag:1")
				})
			})
		}
	}
}
