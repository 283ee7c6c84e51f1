package ranks

// A Split says how a vector of parameters lies across a team. Every rank has a copy of the shared elements, and local ones of its own.
type Split struct {
	Team *Team
	// Counted lists the ranges that this rank adds to an inner product: its local elements, and on rank 0 the shared ones too.
	Counted [][2]int
	// Longest is the length of the longest rank's vector.
	Longest  int
	AnyLocal bool
}

// A Mark that is embedded in an objective tells optim of its split and adds nothing to its public methods.
type Mark struct{ of *Split }

func (m Mark) split() *Split { return m.of }

// NewMark returns the mark of a split.
func NewMark(s *Split) Mark { return Mark{s} }

// SplitOf returns the split of a marked objective, and for any other that of one process.
func SplitOf(objective interface{ Dim() int }) *Split {
	if marked, ok := objective.(interface{ split() *Split }); ok {
		return marked.split()
	}
	return &Split{Counted: [][2]int{{0, objective.Dim()}}, Longest: objective.Dim()}
}
