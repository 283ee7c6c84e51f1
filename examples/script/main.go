// Script is a training script: a CSV file in, a resumable fit, a saved model out.
// It predicts the file's last column from the others.
//
//	go run ./examples/script [-o MODEL] [-iterations N] [DATA]
//
// Without DATA it uses simulated throws of a ball. If it is interrupted or killed,
// the same command carries on from MODEL.checkpoint, to the same result.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/optim"
)

//go:embed throws.csv
var throws string

func main() {
	output := flag.String("o", filepath.Join(os.TempDir(), "seawhip-script.npz"), "the model `file` to write")
	iterations := flag.Int("iterations", 500, "the most iterations")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := train(ctx, flag.Arg(0), *output, optim.Settings{Iterations: *iterations, Callback: report})
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func report(p optim.Progress) error {
	if p.Iteration%100 == 0 {
		fmt.Printf("iteration %d: cost %.6f\n", p.Iteration, p.Cost)
	}
	return nil
}

func read(path string) (*dataset.Table, error) {
	if path == "" {
		return dataset.Read(strings.NewReader(throws), "throws.csv", nil)
	}
	return dataset.ReadFile(path, nil)
}

func train(ctx context.Context, input, output string, settings optim.Settings) error {
	if err := dataset.CheckOutput(output, input); err != nil {
		return err
	}
	table, err := read(input)
	if err != nil {
		return err
	}
	x, y, err := split(table)
	if err != nil {
		return err
	}
	m := newModel(x, y)
	objective, err := graph.Compile(m.cost(x, y))
	if err != nil {
		return err
	}

	settings.CheckpointFile = output + ".checkpoint"
	settings.Resume, err = optim.LoadState(settings.CheckpointFile)
	if err == nil {
		fmt.Printf("resuming %s at iteration %d\n", settings.CheckpointFile, settings.Resume.Iteration)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	result, err := optim.Minimize(ctx, objective, &optim.LBFGS{}, &settings)
	if err != nil {
		return err
	}
	if err := m.params().Save(output); err != nil {
		return err
	}
	fmt.Printf("%v\nsaved %s\n", result, output)
	if result.Status == optim.Cancelled {
		fmt.Println("run the same command to carry on")
		return nil
	}
	return os.Remove(settings.CheckpointFile)
}
