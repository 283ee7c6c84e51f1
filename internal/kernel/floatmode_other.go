//go:build purego || !(amd64 || arm64)

package kernel

const flushBits = 0

func floatControl() uint64 { return 0 }

func setFloatControl(uint64) {}
