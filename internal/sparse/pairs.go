package sparse

// Pair returns the nodes that pair k joins.
func (p *Pattern) Pair(k int) (i, j int) { return int(p.pairs[k][0]), int(p.pairs[k][1]) }
