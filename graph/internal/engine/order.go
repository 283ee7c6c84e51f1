package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// order sorts a stretch's nodes to keep few values alive, and to use each while it is
// in the cache. It takes the newest ready node that frees as much as it needs, or
// failing that the newest ready node.
func order(nodes []*op.Node) []*op.Node {
	users, waiting, unread := usersOf(nodes), map[*op.Node]int{}, map[*op.Node]int{}
	for _, n := range nodes {
		unread[n] = len(users[n])
		for _, user := range users[n] {
			waiting[user]++
		}
	}
	growth := func(n *op.Node) int {
		size := 0
		if n.Shape.Rows && !isView(n) {
			size = n.Shape.Width()
		}
		for i, in := range n.In {
			if slices.Index(n.In, in) == i && unread[in] == readings(n, in) {
				size -= in.Shape.Width()
			}
		}
		return size
	}
	var ready, sorted []*op.Node
	for _, n := range slices.Backward(nodes) {
		if waiting[n] == 0 {
			ready = append(ready, n)
		}
	}
	for len(ready) > 0 {
		pick := len(ready) - 1
		for i, n := range slices.Backward(ready) {
			if growth(n) <= 0 {
				pick = i
				break
			}
		}
		n := ready[pick]
		ready, sorted = slices.Delete(ready, pick, pick+1), append(sorted, n)
		for _, in := range n.In {
			unread[in]--
		}
		for _, user := range slices.Backward(users[n]) {
			if waiting[user]--; waiting[user] == 0 {
				ready = append(ready, user)
			}
		}
	}
	return sorted
}

// isView reports whether a tiled node only looks at its operand in another way.
func isView(n *op.Node) bool {
	switch n.Prim.(type) {
	case op.Relabel, op.Broadcast, op.Slice, op.Transpose:
		return true
	}
	return false
}

func readings(user, operand *op.Node) int {
	count := 0
	for _, in := range user.In {
		if in == operand {
			count++
		}
	}
	return count
}
