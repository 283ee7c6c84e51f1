package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// askForHugePages covers the whole large pages within a. It is only a hint, which a system may refuse.
func askForHugePages(a []float64) {
	const size = 8 * hugePage
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&a[0])), 8*len(a))[-address(a)%size:]
	_ = unix.Madvise(bytes[:len(bytes)&^(size-1)], unix.MADV_HUGEPAGE)
}
