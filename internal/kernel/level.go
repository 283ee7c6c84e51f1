package kernel

// A level is an instruction set.
type level int

const (
	levelGo level = iota
	levelAVX2
	levelAVX512
	levelNEON
)

// active is the level that kernels run at: the best of this CPU's. Only tests change it.
var active = levels[len(levels)-1]

var vectorLanes = [...]int{levelGo: 1, levelAVX2: 4, levelAVX512: 8, levelNEON: 2}
