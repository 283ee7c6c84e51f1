package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// fold returns what names have in common that differ in case, spacing or Unicode form.
func fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(name))), " ")
}

// matches returns the columns that a name could mean.
func (t *Table) matches(name string) []*Column {
	if c, ok := t.exact[strings.TrimSpace(name)]; ok {
		return []*Column{c}
	}
	found := t.folded[fold(name)]
	if number, err := strconv.Atoi(name); found == nil && err == nil && t.origin.nameless {
		return t.folded[defaultName(number-1)]
	}
	return found
}

// Has reports whether [Table.Column] would find the name.
func (t *Table) Has(name string) bool { return len(t.matches(name)) == 1 }

// Column returns the column of that name, in any letter case and spacing. In a
// file with no header, 2 also means x2. The error suggests the nearest name.
func (t *Table) Column(name string) (*Column, error) {
	found := t.matches(name)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%s: %s could be the column %s or %s; spell it exactly", t.Source(), cell.Quote(name), cell.Quote(found[0].name), cell.Quote(found[1].name))
	}
	advice := suggest(name, t.Names(), "columns")
	switch {
	case t.origin.nameless && t.origin.lines != nil:
		advice += " (it was read as having no header: see " + headerHint + ")"
	case t.origin.wordsFirst && t.Len() > 0 && slices.ContainsFunc(t.columns, func(c *Column) bool { return fold(c.Text(0)) == fold(name) }):
		advice += " (the name is on " + t.columns[0].position(0) + ": remove the line of names above it)"
	case len(t.columns) == 1 && strings.ContainsFunc(t.columns[0].name, isSeparator):
		advice += " (it was read as one column: see " + separatorHint + ")"
	}
	return nil, fmt.Errorf("%s has no column %s; %s", t.Source(), cell.Quote(name), advice)
}

// suggest offers the known name nearest to a misspelt one, or else lists some.
func suggest(name string, known []string, what string) string {
	const longest, listed = 200, 12
	name = fold(name)
	best, bestDistance := "", max(2, len(name)/2)+1
	for _, candidate := range known {
		key := fold(candidate)
		if len(key) > longest || len(name) > longest {
			continue
		}
		if d := levenshtein.ComputeDistance(name, key); d < bestDistance && isSlip(name, key, d) {
			best, bestDistance = candidate, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %s?", cell.Quote(best))
	}
	var list []string
	for _, candidate := range known[:min(len(known), listed)] {
		list = append(list, cell.Quote(candidate))
	}
	if len(known) > listed {
		list = append(list, fmt.Sprintf("and %d more", len(known)-listed))
	}
	return fmt.Sprintf("the %s are %s", what, strings.Join(list, ", "))
}

// isSlip reports whether names that many edits apart are one word mistyped, as
// tmep and temp are. Site and date are as near, but they are two words.
func isSlip(a, b string, edits int) bool {
	letters := func(s string) []rune { return slices.Sorted(slices.Values([]rune(s))) }
	longest := max(len(a), len(b))
	return edits == 1 && longest > 1 || 2*edits < longest || slices.Equal(letters(a), letters(b))
}

func (t *Table) lookUp(names []string) ([]*Column, error) {
	columns, seen := make([]*Column, len(names)), map[*Column]bool{}
	for j, name := range names {
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		if seen[c] {
			return nil, fmt.Errorf("%s: the column %s is named twice", t.Source(), cell.Quote(c.name))
		}
		columns[j], seen[c] = c, true
	}
	return columns, nil
}

// Select returns the table's own spelling of each name. Naming a column twice is an error.
func (t *Table) Select(names ...string) ([]string, error) {
	columns, err := t.lookUp(names)
	var spelt []string
	for _, c := range columns {
		spelt = append(spelt, c.name)
	}
	return spelt, err
}

// Rest returns the names of the columns that are not taken, in order: the default
// features or outputs. It leaves out columns that the file did not name, such as
// an index. An empty name in taken is skipped, and an unknown one is an error.
func (t *Table) Rest(taken ...string) ([]string, error) {
	isTaken := map[*Column]bool{}
	for _, name := range taken {
		if name == "" {
			continue
		}
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		isTaken[c] = true
	}
	var rest []string
	for _, c := range t.columns {
		if !isTaken[c] && !c.unnamed {
			rest = append(rest, c.name)
		}
	}
	return rest, nil
}

// CheckRoles checks that the columns listed under each role, such as "target"
// or "time", exist, and that none is listed twice. An empty name is skipped.
func (t *Table) CheckRoles(roles map[string][]string) error {
	roleOf := map[*Column]string{}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		columns, err := t.lookUp(slices.DeleteFunc(slices.Clone(roles[role]), func(name string) bool { return name == "" }))
		if err != nil {
			return err
		}
		for _, c := range columns {
			if other, ok := roleOf[c]; ok {
				return fmt.Errorf("%s: the column %s has two roles, %s and %s", t.Source(), cell.Quote(c.name), other, role)
			}
			roleOf[c] = role
		}
	}
	return nil
}
