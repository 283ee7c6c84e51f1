//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func highestLevel() level {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return levelGo
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL:
		return levelAVX512
	default:
		return levelAVX2
	}
}
