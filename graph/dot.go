package graph

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/seawhip/seawhip/graph/internal/op"
)

// WriteDOT draws the nodes and all that they depend on, in Graphviz's DOT language.
// Each box has an op or a name, a shape, and the line that made it.
func WriteDOT(w io.Writer, nodes ...*Node) error {
	_, roots, err := rootsOf(nodes...)
	if err != nil {
		return err
	}
	fills := map[op.Kind]string{op.Constant: "gray92", op.Data: "lightblue", op.Parameter: "gold"}
	var text strings.Builder
	text.WriteString("digraph seawhip {\n\tnode [shape=box, style=filled, fontname=Helvetica];\n")
	for _, n := range op.Sorted(roots...) {
		fill := "white"
		if n.Source != nil {
			fill = fills[n.Source.Kind]
		}
		_, place := n.Site.Call()
		fmt.Fprintf(&text, "\tn%d [label=\"%s\\n%v\\n%s\", fillcolor=%s];\n", n.ID, dotText(label(n)), n.Shape, dotText(place), fill)
		for _, in := range n.In {
			fmt.Fprintf(&text, "\tn%d -> n%d;\n", in.ID, n.ID)
		}
	}
	text.WriteString("}\n")
	_, err = io.WriteString(w, text.String())
	return err
}

// dotText keeps a name from ending its label, or being read as an escape or an entity.
func dotText(name string) string {
	printable := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name)
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`).Replace(printable)
}
