//go:build unix

package kernel

import (
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// beforeLockedPage returns n elements that end where unreadable memory starts.
func beforeLockedPage(t *testing.T, n int) []float64 {
	page, size := os.Getpagesize(), 8*n
	usable := (size/page + 1) * page
	memory, err := unix.Mmap(-1, 0, usable+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := unix.Munmap(memory); err != nil {
			t.Error(err)
		}
	})
	if err := unix.Mprotect(memory[usable:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(&memory[usable-size])), n)
}

// Guard cells cannot show a read whose value is thrown away, but a fault can.
func TestKernelsDoNotReadPastOperands(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		for _, c := range boundsCases() {
			s := c.slices(func(n int) []float64 { return beforeLockedPage(t, n) })
			if panics(func() { c.run(s) }) {
				t.Errorf("%s touched memory past an operand", c.name)
			}
		}
	})
}
