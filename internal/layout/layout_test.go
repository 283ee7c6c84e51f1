// Package layout holds no code. Its tests enforce the rules of docs/architecture.md.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/seawhip/seawhip/"

// rows lists the packages from the top. One imports only from the rows below its own, or within a shared row.
// Go's own rule for internal folders keeps each model's parts from the others.
var rows = []struct {
	patterns string
	shared   bool
}{
	{patterns: "cmd/seawhip examples/*"},
	{patterns: "models/ccnf models/nssm models/hmm"},
	{patterns: "models/*/internal/format"},
	{patterns: "models/*/internal/search"},
	{patterns: "models/*/internal/*", shared: true},
	{patterns: "models/internal/saved"},
	{patterns: "models/internal/seriestable models/internal/backtest"},
	{patterns: "models/internal/ssm models/internal/cdhmm models/internal/regimes/regimestest"},
	{patterns: "models/internal/regimes"},
	{patterns: "models/internal/fit models/internal/series models/internal/alarm"},
	{patterns: "models/internal/tabular models/internal/expect"},
	{patterns: "layers"},
	{patterns: "graph/infer graph/gradcheck"},
	{patterns: "graph/dist"},
	{patterns: "graph"},
	{patterns: "graph/internal/engine"},
	{patterns: "graph/internal/*", shared: true},
	{patterns: "optim/cluster"},
	{patterns: "optim"},
	{patterns: "dataset/xlsx dataset/parquet"},
	{patterns: "dataset"},
	{patterns: "dataset/internal/*", shared: true},
	{patterns: "internal/* internal/kernel/gen", shared: true},
}

// forbidden lists, by the start of a package's path, what it must not import although that lies below it.
var forbidden = map[string][]string{
	"models/internal/ssm": {"models/internal/fit", "internal/archive", "graph", "layers", "optim"},
	"models":              {"dataset/xlsx", "dataset/parquet", "internal/report"},
	"layers":              {"dataset", "internal/report"},
	"graph":               {"dataset/xlsx", "dataset/parquet", "internal/report"},
	"optim":               {"dataset", "internal/report"},
}

func rowOf(t *testing.T, pkg string) int {
	for i, row := range rows {
		for _, pattern := range strings.Fields(row.patterns) {
			if matches, _ := path.Match(pattern, pkg); matches {
				return i
			}
		}
	}
	t.Fatalf("%s has no row", pkg)
	return 0
}

// eachFile visits the source files that are not tests, whatever their build tags.
func eachFile(t *testing.T, visit func(pkg, name string, file *ast.File)) {
	files := 0
	err := filepath.WalkDir("../..", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if name = strings.TrimPrefix(filepath.ToSlash(name), "../../"); err == nil {
			visit(path.Dir(name), name, file)
			files++
		}
		return err
	})
	if err != nil || files == 0 {
		t.Fatal("read", files, "files:", err)
	}
}

func TestPackagesImportOnlyFromBelow(t *testing.T) {
	eachFile(t, func(pkg, name string, file *ast.File) {
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if !ours {
				continue
			}
			from, to := rowOf(t, pkg), rowOf(t, imported)
			allowed := to > from || to == from && rows[from].shared
			for prefix, banned := range forbidden {
				allowed = allowed && (!strings.HasPrefix(pkg, prefix) || !slices.Contains(banned, imported))
			}
			if !allowed {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	})
}

func TestOnlyTheCommandNamesFlags(t *testing.T) {
	flag := regexp.MustCompile(`[" (]--[a-z]`)
	eachFile(t, func(pkg, name string, file *ast.File) {
		if rowOf(t, pkg) == 0 {
			return
		}
		for node := range ast.Preorder(file) {
			if text, ok := node.(*ast.BasicLit); ok && flag.MatchString(text.Value) {
				t.Errorf("%s names a flag, where it should name a Go field: %s", name, text.Value)
			}
		}
	})
}
