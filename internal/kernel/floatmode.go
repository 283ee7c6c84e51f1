package kernel

// A FloatMode is a saved state of a thread's floating-point control register.
type FloatMode struct {
	control uint64
}

// FlushDenormals makes this thread read and write denormal numbers as zero,
// because arithmetic on them can be a hundred times slower. It returns the
// earlier mode. The caller must stay locked to the OS thread until it has
// called Restore. Without assembly, FlushDenormals does nothing.
func FlushDenormals() FloatMode {
	mode := FloatMode{floatControl()}
	setFloatControl(mode.control | flushBits)
	return mode
}

// Restore returns this thread to the saved mode.
func (m FloatMode) Restore() {
	setFloatControl(m.control)
}
