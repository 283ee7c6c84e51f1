"""Estimates the speed of the NEON kernels with llvm-mca. It needs Go, qemu-user-static and LLVM 19.

Usage: cost.py [kernel ...]

A matrix kernel is costed by its inner loop. Any other kernel, and its twin, is costed by all the
instructions that it executes on the 640 elements of BenchmarkEveryKernel, as QEMU traces them.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FMA_PIPES = {"neoverse-n1": 2, "neoverse-v2": 4}
ELEMENTS = 640
PACKAGE = Path(__file__).resolve().parent.parent
PREFIX = "github.com/seawhip/seawhip/internal/kernel."


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, capture_output=True, cwd=PACKAGE, **options).stdout


def disassemble(binary):
    """Returns the instructions of the kernels and of package math: {function: {address: text}}."""
    symbols = [line.split()[-1] for line in run("llvm-nm-19", binary).splitlines() if re.search(rf" [Tt] ({PREFIX}|math\.)[\w.]+$", line)]
    listing = run("llvm-objdump-19", "--no-show-raw-insn", "--disassemble-symbols=" + ",".join(symbols), binary)
    functions = {}
    for line in listing.splitlines():
        if start := re.fullmatch(r"\w+ <(.*)>:", line):
            code = functions.setdefault(start[1].removeprefix(PREFIX).removesuffix(".abi0"), {})
        elif instruction := re.match(r" *([0-9a-f]+):\s+(.*)", line):
            code[int(instruction[1], 16)] = instruction[2]
    return functions


def cycles(instructions, cpu, iterations):
    # llvm-mca follows no branch, and would charge 100 cycles for a call.
    text = "\n".join(re.sub(r"^(bl|blr|ret)\b.*", "b start", re.sub(r"0x\w+ <.*", "start", i)) for i in instructions)
    options = "-mtriple=aarch64", "-mcpu=" + cpu, f"-iterations={iterations}", "-instruction-info=0", "-resource-pressure=0"
    return int(re.search(r"Total Cycles: +(\d+)", run("llvm-mca-19", *options, input="start:\n" + text))[1]) / iterations


def inner_loops(code):
    start = None
    for address, text in code.items():
        branch = re.match(r"b\.\w+\s+0x(\w+)", text)
        if branch and (start or 0) < int(branch[1], 16) < address:
            yield [code[a] for a in range(int(branch[1], 16), address + 4, 4)]
        if branch and int(branch[1], 16) < address:
            start = address


def products(loop):
    return sum(text.startswith("fmla") for text in loop)


def traces(binary, functions, kernels):
    """Yields each call of a kernel: (its name, whether it ran NEON), and its instructions."""
    owner = {address: name for name, code in functions.items() for address in code}
    traced = [code for name, code in functions.items() if code and not re.match("init|normals|Benchmark", name)]
    log = binary + ".log"
    run("qemu-aarch64-static", "-singlestep", "-d", "exec,nochain", "-D", log,
        "-dfilter", ",".join(f"{min(code):#x}..{max(code):#x}" for code in traced),
        binary, "-test.run=^$", "-test.bench=EveryKernel", "-test.benchtime=1x")
    kernel = None
    for address in re.findall(r"\[\w+/(\w+)/", Path(log).read_text()):
        name = owner[int(address, 16)]
        if kernel is None and name in kernels:
            kernel, neon, call = name, False, []
        if kernel:
            call.append(functions[name][int(address, 16)])
            neon |= name.endswith("NEON")
            if name == kernel and call[-1].startswith("ret"):
                yield (kernel, neon), call
                kernel = None


with tempfile.TemporaryDirectory() as folder:
    binary = folder + "/kernel.test"
    run("go", "test", "-c", "-o", binary, env=os.environ | {"GOOS": "linux", "GOARCH": "arm64"})
    functions = disassemble(binary)
    print("share of the FMA peak:", *FMA_PIPES)
    for name in "gemm", "gemmDots", "gemmPanels":
        loop = max(inner_loops(functions[name + "NEON"]), key=products)
        print(name, *(f"{products(loop) / pipes / cycles(loop, cpu, 200):.0%}" for cpu, pipes in FMA_PIPES.items()), sep="\t")

    kernels = [name.removesuffix("NEON") for name in functions if name.endswith("NEON")]
    calls = dict(sorted(traces(binary, functions, kernels), key=lambda item: len(item[1])))
    print("\ncycles for each element in NEON, in plain Go, and their ratio:", *FMA_PIPES)
    for name in sys.argv[1:] or kernels:
        if (name, True) in calls and (name, False) in calls:
            costs = [[cycles(calls[name, neon], cpu, 1) / ELEMENTS for neon in (True, False)] for cpu in FMA_PIPES]
            print(name, *(f"{fast:.2f} {plain:.2f} {plain / fast:.1f}" for fast, plain in costs), sep="\t")
