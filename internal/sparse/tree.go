package sparse

import "slices"

// A tree is the elimination tree of a graph in some order. Its vertices are the
// columns of the Cholesky factor, and a column's parent is its first row below the diagonal.
type tree struct {
	graph  adjacency
	node   []int32 // of each column
	column []int32 // of each node
	parent []int32
	count  []int32 // each column's entries, the diagonal included
}

// newTree reorders the columns, without changing the fill, so that every subtree is
// contiguous and a column comes straight after its fullest child.
func newTree(graph adjacency, order []int32) *tree {
	n := graph.nodes()
	t := &tree{graph: graph, node: order, column: make([]int32, n), count: make([]int32, n)}
	for j, node := range order {
		t.column[node] = int32(j)
	}
	t.findParents()
	t.postorder()
	t.countEntries()
	t.postorder()
	return t
}

// findParents is Liu's algorithm, with path compression.
func (t *tree) findParents() {
	n := t.graph.nodes()
	t.parent = filled(n, none)
	ancestor := filled(n, none)
	for i := range n {
		for _, l := range t.graph.of(t.node[i]) {
			for j := t.column[l.node]; j != none && j < i; {
				if ancestor[j] == none {
					t.parent[j] = i
				}
				ancestor[j], j = i, ancestor[j]
			}
		}
	}
}

func (t *tree) postorder() {
	n := t.graph.nodes()
	size, fullest := filled(n, int32(1)), filled(n, none)
	for j, p := range t.parent {
		if p == none {
			continue
		}
		size[p] += size[j]
		if fullest[p] == none || t.count[j] >= t.count[fullest[p]] {
			fullest[p] = int32(j)
		}
	}
	// Parents are placed first, and deal out the room before them.
	place, room := make([]int32, n), make([]int32, n)
	roomForRoots := n
	for j := n - 1; j >= 0; j-- {
		switch p := t.parent[j]; {
		case p == none:
			place[j] = roomForRoots - 1
			roomForRoots -= size[j]
		case fullest[p] == j:
			place[j] = place[p] - 1
		default:
			place[j] = room[p] - 1
			room[p] -= size[j]
		}
		room[j] = place[j]
		if fullest[j] != none {
			room[j] -= size[fullest[j]]
		}
	}
	node, parent, count := slices.Clone(t.node), slices.Clone(t.parent), slices.Clone(t.count)
	for j, k := range place {
		t.node[k], t.column[node[j]], t.count[k], t.parent[k] = node[j], k, count[j], none
		if parent[j] != none {
			t.parent[k] = place[parent[j]]
		}
	}
}

// countEntries takes nearly linear time, however large the factor (Gilbert, Ng and
// Peyton, 1994). A row of the factor is the union of the tree's paths from the row's
// neighbours up to its diagonal. Add one where a path starts, take one away where it
// meets the path before and above the diagonal, and a column's count is the sum over
// its subtree. The tree must be in postorder.
func (t *tree) countEntries() {
	n := t.graph.nodes()
	previous := filled(n, none) // each row's latest neighbour
	above := filled(n, none)    // leads from a finished column to its lowest unfinished ancestor
	startPath := func(row, j int32) {
		t.count[j]++
		if previous[row] != none {
			t.count[root(above, previous[row])]--
		}
		previous[row] = j
	}
	for j := range n {
		startPath(j, j)
		for _, l := range t.graph.of(t.node[j]) {
			if row := t.column[l.node]; row > j {
				startPath(row, j)
			}
		}
		if p := t.parent[j]; p != none {
			t.count[p] += t.count[j] - 1
			above[j] = p
		}
	}
}

// root follows above to its end, and shortens the way for next time.
func root(above []int32, j int32) int32 {
	end := j
	for above[end] != none {
		end = above[end]
	}
	for j != end {
		above[j], j = end, above[j]
	}
	return end
}
