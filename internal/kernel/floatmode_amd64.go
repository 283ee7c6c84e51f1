//go:build !purego

package kernel

// flushBits are the flush-to-zero and denormals-are-zero bits of MXCSR.
const flushBits = 1<<15 | 1<<6

func floatControl() uint64

func setFloatControl(control uint64)
