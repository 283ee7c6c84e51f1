package dataset

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func csvOf(t testing.TB, columns ...*Column) string {
	t.Helper()
	table, err := New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	if err := table.WriteCSV(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTextNeverBecomesAFormula(t *testing.T) {
	got := csvOf(t,
		Texts("=name", []string{"=1+1", "+a", "-2+3", "@x", "-5", "+1.5e3", "01001", "a,\"b\""}),
		Numbers("y", []float64{-1.5, math.NaN(), 1e6, 1e-7, 1e300, 0, math.Inf(1), math.Inf(-1)}))
	wantText(t, got, "'=name,y\n'=1+1,-1.5\n'+a,\n'-2+3,1000000\n'@x,1e-07\n-5,1e+300\n+1.5e3,0\n01001,Inf\n\"a,\"\"b\"\"\",'-Inf\n")
	wantText(t, csvOf(t, Numbers("y", []float64{1, math.NaN(), 3})), "y\n1\n\"\"\n3\n")
}

func TestNumbersReadBackExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	values := make([]float64, 2000)
	for i := range values {
		values[i] = rng.NormFloat64() * math.Pow10(rng.IntN(60)-30)
	}
	back, err := mustRead(t, csvOf(t, Numbers("y", values)), nil).Columns()[0].Floats()
	if err != nil || !slices.Equal(back, values) {
		t.Errorf("the numbers changed: %v", err)
	}
}

func TestCheckOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := mustRead(t, clean, nil).WriteFile("in.csv"); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile("in.csv"); string(text) != clean {
		t.Errorf("wrote %q", text)
	}
	if err := os.Link("in.csv", "link.csv"); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"", "-", "out.csv"} {
		if err := CheckOutput(path, "in.csv", "", "plot.png"); err != nil {
			t.Error(err)
		}
	}
	for path, want := range map[string]string{
		"./in.csv": "also an input", "link.csv": "also an input", "./plot.png": "another output",
		".": "is a directory", filepath.Join("none", "out.csv"): "none does not exist",
	} {
		wantError(t, CheckOutput(path, "in.csv", "plot.png"), "cannot write "+path, want)
	}
	if files, _ := os.ReadDir("."); len(files) != 2 {
		t.Errorf("checking left %v", files)
	}
}
