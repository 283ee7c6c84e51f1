//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func highestLevel() level {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return levelGo
	default:
		return levelAVX2
	}
}
