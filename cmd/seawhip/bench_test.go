//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkTrain times the whole command, from reading the file to saving the
// model, on some rows and on ten times as many, and reports its peak memory.
func BenchmarkTrain(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("ccnf/rows=", rows), func(b *testing.B) {
			f := newFolder(b)
			f.chains(1, rows)
			measure(b, f, func() *exec.Cmd { return f.command(trainChains + " --quick -o model") })
		})
	}
	for _, rows := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("nssm/rows=", rows), func(b *testing.B) {
			f := newFolder(b)
			lorenz := simulateLorenz(rows)
			f.generate("mixed.csv", "a,b,c,d,e,f,g,h,i,j", rows, func(i int, rng *rand.Rand) string {
				cells := make([]string, 10)
				for j := range cells {
					mixed := math.Asinh(lorenz[j%3][i]/8 + swing(j, i)*float64(j)/10)
					cells[j] = fmt.Sprintf("%.4f", mixed+0.1*rng.NormFloat64())
				}
				return strings.Join(cells, ",")
			})
			measure(b, f, func() *exec.Cmd { return f.command("nssm train mixed.csv --states 9 --quick -o model") })
		})
	}
}

func measure(b *testing.B, f folder, command func() *exec.Cmd) {
	var peakKiB int64
	var cpuSeconds float64
	for b.Loop() {
		cmd := command()
		if end := f.finish(cmd); end.status != 0 {
			b.Fatal(end.stderr)
		}
		peakKiB = max(peakKiB, int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)) //nolint:unconvert // It has 32 bits on some machines.
		cpuSeconds += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	b.ReportMetric(float64(peakKiB)*1024/1e6, "peak-MB")
	b.ReportMetric(cpuSeconds/float64(b.N), "cpu-s/op")
}
