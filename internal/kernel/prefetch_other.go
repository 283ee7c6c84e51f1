//go:build purego || !(amd64 || arm64)

package kernel

// Prefetch is a hint that plain Go cannot give.
func Prefetch([]float64) {}
