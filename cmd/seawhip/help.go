package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"
)

var flagGroups = []kong.Group{
	{Key: "columns", Title: "Columns:"},
	{Key: "model", Title: "Model (what is not given is chosen from the training data):"},
	{Key: "training", Title: "Training:"},
	{Key: "reading", Title: "Reading (needed only where a file is ambiguous):"},
}

// The steps that several examples begin with.
const (
	writeSamples = "seawhip demo data -o samples"
	countyGraph  = "samples/turnout_1980.csv --target turnout --node fips \\\n    --similarity file:samples/turnout_1980_edges.csv"
	trainCounty  = "seawhip ccnf train " + countyGraph + " --quick -o turnout.npz"
	trainCarbon  = "seawhip nssm train samples/co2.csv --time week --quick --iterations 400 -o co2.npz"
)

const edgesHelp = `Each EDGES is one type of edge, with its own learned weight:

  lag:K             rows K steps apart in a sequence
  grid:axes         cells side by side (needs --grid)
  grid:diagonals    cells corner to corner
  grid:rays:A-B     cells A to B apart along the eight compass rays
  file:PATH         a table of from, to and perhaps weight (needs --node)
  knn:K:COLS        each row and its K nearest, by distance over COLS
  rbf:SIGMA:COLS    rows within 3 SIGMA, weighted by exp(-r²/2 SIGMA²)`

// listCommands shows what may follow an unfinished command.
func listCommands(w io.Writer, parent *kong.Node) {
	for _, command := range parent.Leaves(true) {
		fmt.Fprintf(w, "  %-23s %s\n", command.FullPath(), command.Help)
	}
}

// explain returns a command's long help: a text, and an example that works in an empty folder.
func explain(text string, example ...string) string {
	return text + "\n\nExample:\n\n  " + strings.ReplaceAll(strings.Join(example, "\n"), "\n", "\n  ")
}
