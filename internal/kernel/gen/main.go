// Command gen writes the assembly of package kernel, and the Go functions
// that choose between that assembly and its plain-Go twins.
//
// A kernel called name takes its signature from its twin, nameGo. Each kernel is
// described once, and emitted for every instruction set.
package main

import (
	"bytes"
	"fmt"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
	"golang.org/x/tools/go/packages"
)

const packageDir = ".."

// An isa is an instruction set.
type isa struct {
	name, arch string
	lanes      int // float64s in a vector register
	registers  int
}

var (
	avx2   = isa{name: "AVX2", arch: "amd64", lanes: 4, registers: 16}
	avx512 = isa{name: "AVX512", arch: "amd64", lanes: 8, registers: 32}
	neon   = isa{name: "NEON", arch: "arm64", lanes: 2, registers: scratchVector}
	isas   = []isa{avx2, avx512, neon}
)

func (set isa) constraint() string { return set.arch + " && !purego" }

// A kernel is a function of the generated package.
type kernel struct {
	name string
	emit func(*emitter)
}

var kernels = []kernel{
	{"fill", elementwise(4, fill)},
	{"affine", elementwise(4, affine)},
	{"linear", elementwise(4, linear)},
	{"add", elementwise(4, binary(group.add))},
	{"sub", elementwise(4, binary(group.sub))},
	{"mul", elementwise(4, binary(group.mul))},
	{"div", elementwise(4, binary(group.div))},
	{"maximum", elementwise(4, binary(maximum))},
	{"minimum", elementwise(4, binary(minimum))},
	{"less", elementwise(4, binary(less))},
	{"product", elementwise(4, product)},
	{"productAdd", elementwise(4, productAdd)},
	{"where", elementwise(4, where)},
	{"abs", elementwise(4, unary(group.abs))},
	{"sign", elementwise(4, unary(sign))},
	{"sqrt", elementwise(4, unary(group.sqrt))},
	{"exp", withShortcut(3, 4, expOutside, expNormal, exp)},
	{"expm1", elementwise(4, unary(expm1))},
	{"tanh", elementwise(4, unary(tanh))},
	{"sigmoid", elementwise(4, unary(sigmoid))},
	{"log", withShortcut(3, 4, logOutside, logNormal, logarithm)},
	{"log1p", withShortcut(2, 2, log1pOutside, log1pNormal, log1p)},
	{"softplus", long(2, 4, unary(softplus))},
	{"sin", long(2, 4, unary(sin))},
	{"cos", long(2, 4, unary(cos))},
	{"erf", long(2, 4, unary(erf))},
	{"lgamma", elementwise(2, unary(lgamma))},
	{"pow", long(1, 2, binary(pow))},
	{"sum", reduction(sum)},
	{"dot", reduction(dot)},
	{"sumOfZeroed", reduction(sumOfZeroed)},
	{"rows", rows},
	{"rowsDot", rowsDot},
	{"laneDots", laneDots},
	{"gemm", gemm},
	{"gemmPanels", gemmPanels},
	{"copyRows", copyRows},
	{"gemmDots", gemmDots},
	{"transposeTiles", transposeTiles},
	{"gatherTiles", gatherTiles},
	{"scatterTiles", scatterTiles},
	{"multiplyAdds", multiplyAdds},
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	// Type errors are tolerated, for the dispatchers may be missing or stale.
	loaded, err := packages.Load(&packages.Config{
		Mode:       packages.NeedName | packages.NeedTypes | packages.NeedSyntax,
		Dir:        packageDir,
		BuildFlags: []string{"-tags=purego"},
	}, ".")
	if err != nil {
		return err
	}
	pkg := loaded[0].Types
	twins := map[string]*types.Signature{}
	for _, k := range kernels {
		twin, ok := pkg.Scope().Lookup(k.name + "Go").(*types.Func)
		if !ok {
			return fmt.Errorf("kernel %s has no twin %[1]sGo", k.name)
		}
		twins[k.name] = twin.Signature()
	}
	for _, set := range isas {
		text, err := assemble(set, pkg, twins)
		if err != nil {
			return fmt.Errorf("%s: %w", set.name, err)
		}
		if err := write(strings.ToLower(set.name)+"_"+set.arch+".s", text); err != nil {
			return err
		}
	}
	if err := writeCoefficients(); err != nil {
		return err
	}
	return writeDispatchers(pkg, twins)
}

func write(name string, text []byte) error {
	return os.WriteFile(filepath.Join(packageDir, name), text, 0o644)
}

// assemble returns the assembly of all kernels for one instruction set.
func assemble(set isa, pkg *types.Package, twins map[string]*types.Signature) ([]byte, error) {
	e := &emitter{Context: build.NewContext(), isa: set, constants: map[uint64]mem{}}
	e.ConstraintExpr(strings.ReplaceAll(set.constraint(), " && ", ","))
	for _, k := range kernels {
		e.Function(k.name + set.name)
		e.Attributes(attr.NOSPLIT)
		e.Signature(gotypes.NewSignature(pkg, twins[k.name]))
		e.twin, e.labels = twins[k.name], 0
		k.emit(e)
		if set != neon {
			e.VZEROUPPER()
		}
		e.RET()
	}
	file, err := e.Result()
	if err != nil {
		return nil, err
	}
	for _, fn := range file.Functions() {
		if err := set.compile(fn); err != nil {
			return nil, fmt.Errorf("%s: %w", fn.Name, err)
		}
	}
	if err := pass.IncludeTextFlagHeader(file); err != nil {
		return nil, err
	}
	var text []byte
	if set == neon {
		text = translate(file, set.constraint())
	} else {
		text, err = printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
	}
	return bytes.ReplaceAll(text, []byte(pkg.Path()+"."), nil), err
}

// compile allocates a function's registers. It counts them, because avo hands out 32 vector registers to any code.
func (set isa) compile(fn *ir.Function) error {
	if err := pass.Compile.Execute(&ir.File{Sections: []ir.Section{fn}}); err != nil {
		return err
	}
	for _, instruction := range fn.Instructions() {
		for _, r := range instruction.Registers() {
			if r.Kind() == reg.KindVector && int(r.ID().Index()) >= set.registers {
				return fmt.Errorf("it needs more than %d vector registers", set.registers)
			}
		}
	}
	return nil
}
