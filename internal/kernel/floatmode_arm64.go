//go:build !purego

package kernel

// flushBits is the flush-to-zero bit of FPCR, which covers inputs too.
const flushBits = 1 << 24

func floatControl() uint64

func setFloatControl(control uint64)
