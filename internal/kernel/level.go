package kernel

// A level is an instruction set. A CPU that has one has those before it.
type level int

const (
	levelGo level = iota
	levelAVX2
	levelAVX512
)

// active is the level that kernels run at. Only tests change it.
var active = highestLevel()
