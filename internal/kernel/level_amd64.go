//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var levels = func() []level {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []level{levelGo}
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL:
		return []level{levelGo, levelAVX2, levelAVX512}
	default:
		return []level{levelGo, levelAVX2}
	}
}()
