//go:build !purego

package kernel

// Go requires NEON of every arm64 machine.
var levels = []level{levelGo, levelNEON}
