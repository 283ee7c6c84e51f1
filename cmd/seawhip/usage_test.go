package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

const (
	trainChains = "ccnf train chains.csv --target y --sequence run --time step --similarity lag:1"
	trainWaves  = "nssm train waves.csv --time year"
)

func TestWrongUsage(t *testing.T) {
	f := newFolder(t)
	for words, says := range map[string]string{
		"":                                   "seawhip nssm forecast",
		"ccnf trian":                         `"train"`,
		"demo everything":                    "everything",
		"ccnf train d.csv -o m":              "--target",
		"nssm train d.csv":                   "--output",
		"nssm train d.csv -o m --stats 2":    "--states",
		"nssm train d.csv -o m --states 0":   "whole number from 1",
		"nssm train d.csv -o m --resume":     "--checkpoint",
		"nssm train d.csv -o -":              "name of a file",
		"nssm train d.csv -o m --noise=-1":   "--noise",
		"nssm train d.csv -o m --plot a.pdf": ".png or .svg",
		"nssm smooth m d.csv --level 90":     "between 0 and 1",
		"nssm forecast m --paths -":          "only one result",
		"nssm smooth m d.csv -o other.npz":   "results are CSV",
		"ccnf predict m - --edges -":         "only one file",

		"nssm train d.csv -o m --hold dynamics":            "--from",
		"nssm train d.csv -o m --from n --hold everything": "everything",
		"nssm train d.csv -o m --time-limit soon":          "90s",
		"nssm train d.csv -o m --date-order ydm":           "dmy",
		"nssm train d.csv -o m --separator ab":             "semicolon",
		trainChains + " -o m --gates 2 --ccrf":             "--ccrf",
		trainChains + " -o m --sparsity lag:x":             "lag:x",
		trainChains + " -o m --grid row":                   "two columns",
		trainChains + " -o m --penalty-beta NaN":           "--penalty-beta",
		"ccnf cv d.csv --target y --folds 1":               "at least 2",
	} {
		if end := f.expect(words, exitUsage, says); end.stdout != "" || !strings.Contains(end.stderr, "--help") {
			t.Errorf("seawhip %s: printed %q and %q", words, end.stdout, end.stderr)
		}
	}
	if names := f.list(); names != nil {
		t.Errorf("left %v", names)
	}
}

func TestFailures(t *testing.T) {
	f := newFolder(t)
	f.chains(2, 20)
	f.write("word.csv", "a,y\n1,2\n2,3\n3,many\n4,1\n")
	f.run(trainChains + " --quick --iterations 3 -o model")
	f.write("cut", f.read("model")[:200])
	for words, says := range map[string]string{
		"nssm train absent.csv -o m":             "absent.csv",
		"ccnf train chains.csv --target Y2 -o m": `"y"`,
		"ccnf train word.csv --target y -o m":    `line 4, column "y"`,
		"ccnf predict model word.csv":            "word.csv",
		"ccnf predict cut chains.csv":            "cut",
		"nssm smooth model chains.csv":           "ccnf",
		"inspect chains.csv":                     "chains.csv",
	} {
		f.expect(words, exitFailure, says)
	}
}

func TestOutputsAreCheckedBeforeTraining(t *testing.T) {
	f := newFolder(t)
	f.chains(2, 20)
	f.waves("waves.csv", 50)
	f.write("edges.csv", "from,to\n1,2\n")
	before, data := f.list(), f.read("waves.csv")
	for words, says := range map[string]string{
		trainWaves + " -o ./waves.csv":                            "waves.csv",
		trainWaves + " -o absent/model":                           "absent",
		trainWaves + " -o .":                                      "",
		trainWaves + " -o m --plot absent/curve.png":              "absent",
		trainWaves + " -o m --checkpoint ./m":                     "m",
		trainWaves + " -o m --checkpoint waves.csv":               "waves.csv",
		trainChains + " --similarity file:edges.csv -o edges.csv": "edges.csv",
		"ccnf cv chains.csv --target y -o chains.csv":             "chains.csv",
		"nssm smooth m waves.csv -o waves.csv":                    "waves.csv",
	} {
		if end := f.expect(words, exitFailure, says); strings.Contains(end.stderr, "cost") {
			t.Errorf("seawhip %s: began to train: %s", words, end.stderr)
		}
	}
	if !slices.Equal(f.list(), before) || f.read("waves.csv") != data {
		t.Errorf("the folder changed: %v", f.list())
	}
}

func TestVersion(t *testing.T) {
	if out := newFolder(t).run("--version").stdout; !strings.HasPrefix(out, "seawhip ") {
		t.Errorf("got %q", out)
	}
}

func TestEveryHelpExampleRuns(t *testing.T) {
	f := newFolder(t)
	done := map[string]bool{}
	for _, command := range kong.Must(&commandLine{}, kong.Vars{"version": ""}, csvPaths).Model.Leaves(false) {
		help := f.run(command.Path() + " --help").stdout
		if f.run("help "+command.Path()).stdout != help {
			t.Errorf("help %s differs from its --help", command.Path())
		}
		_, example, _ := strings.Cut(help, "Example:\n\n")
		example, _, _ = strings.Cut(example, "\n\n")
		if !strings.Contains(example, "seawhip "+command.Path()) {
			t.Errorf("%s has no example in\n%s", command.Path(), help)
		}
		for line := range strings.Lines(strings.ReplaceAll(example, "\\\n", "")) {
			if words := strings.TrimPrefix(strings.TrimSpace(line), "seawhip "); !done[words] && !testing.Short() {
				done[words] = true
				f.run(words)
			}
		}
	}
}
