// Package kernel holds the float64 loops in which nearly all time is spent.
//
// Each exported function checks its operands' lengths, and panics if one is
// short. It then calls assembly if the CPU has the instructions for it, and
// otherwise a plain-Go twin, which the purego build tag forces. The two may
// differ in the last bits. Nothing here allocates, but for the workspace of a
// large matrix product, which is made once and kept.
//
// The assembly, for AVX2 with FMA, AVX-512 and NEON, is written by the program in the gen
// directory. That is a module of its own, so that users do not depend on avo. See docs/kernels.md.
//
// Arithmetic rounds every product before it adds, so that merging a product with
// a sum changes no bit. Only Gemm and functions such as Exp fuse the two.
//
// An element-wise kernel computes len(dst) elements. Its dst may be exactly any
// of its operands, but may not overlap one otherwise. An element's result
// depends neither on its position nor on the length.
package kernel

//go:generate go run -C gen .
