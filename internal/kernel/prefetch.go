//go:build (amd64 || arm64) && !purego

package kernel

// Prefetch starts to bring a into the cache. It is only a hint.
//
//go:noescape
func Prefetch(a []float64)
