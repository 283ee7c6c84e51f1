package kernel

// hugePage is the size of a large page, in elements, on most machines.
const hugePage = 1 << 18

// Allocate returns n zeros. A large array is put on large pages where the system allows it:
// a pass over small ones waits for the translation of addresses, most of all in a virtual machine.
func Allocate(n int) []float64 {
	a := make([]float64, n)
	if n >= 2*hugePage {
		askForHugePages(a)
	}
	return a
}
