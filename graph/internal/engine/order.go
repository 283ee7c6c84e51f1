package engine

import (
	"slices"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// order sorts a stretch's nodes to keep few values alive, and to use each while it is
// in the cache. It takes the newest ready node that frees as much as it needs, or
// failing that the newest ready node.
func order(nodes []*op.Node) []*op.Node {
	const horizon = 64 // looking no further keeps the time linear
	users, waiting, unread := usersOf(nodes), map[*op.Node]int{}, map[*op.Node]int{}
	for _, n := range nodes {
		unread[n] = len(users[n])
		for _, user := range users[n] {
			waiting[user]++
		}
	}
	growth := func(n *op.Node) int {
		size := 0
		if n.Shape.Rows && !n.IsView() {
			size = n.Shape.Width()
		}
		for i, in := range n.In[:min(len(n.In), horizon)] {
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
		for i := pick; i >= max(len(ready)-horizon, 0); i-- {
			if growth(ready[i]) <= 0 {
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

func readings(user, operand *op.Node) int {
	count := 0
	for _, in := range user.In {
		if in == operand {
			count++
		}
	}
	return count
}
