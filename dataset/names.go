package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// named returns the columns that a name could mean.
func (t *Table) named(name string) []*Column {
	if c, ok := t.exact[strings.TrimSpace(name)]; ok {
		return []*Column{c}
	}
	key := cell.Fold(name)
	if found := slices.Concat(t.folded[key], t.shared[key]); found != nil {
		return found
	}
	number, err := strconv.Atoi(strings.TrimPrefix(key, "x"))
	switch {
	case err == nil && t.origin.nameless:
		return t.folded[cell.DefaultName(number-1)]
	case err == nil && t.unsure && key[0] == 'x':
		return t.atNumber(number)
	case err == nil && key[0] != 'x' || key == "":
		return nil
	}
	// A header that is a comment has its mark before the first name.
	if first := t.columns[0]; cell.Fold(strings.TrimLeft(first.name, "#%")) == key {
		return []*Column{first}
	}
	for _, names := range t.otherNames {
		isName := func(other string) bool { return cell.Fold(other) == key }
		if j := slices.IndexFunc(names, isName); j >= 0 && !slices.ContainsFunc(names[j+1:], isName) {
			return t.atNumber(j + 1)
		}
	}
	return nil
}

func (t *Table) atNumber(number int) []*Column {
	columns := t.numbered
	if columns == nil {
		columns = t.columns
	}
	if number < 1 || number > len(columns) || columns[number-1] == nil {
		return nil
	}
	return columns[number-1 : number]
}

// matches returns the columns that a name, or else a number, could mean.
func (t *Table) matches(name string) []*Column {
	found := t.named(name)
	if number, err := strconv.Atoi(strings.TrimSpace(name)); found == nil && err == nil && !t.origin.nameless {
		return t.atNumber(number)
	}
	return found
}

// Has reports whether just one column has the name, as [Table.Column] matches names.
// A column's number is no name, unless the file has no header.
func (t *Table) Has(name string) bool { return len(t.named(name)) == 1 }

// Column returns the column of that name, in any letter case and spacing, or else
// of that number, from 1. The error suggests the nearest name.
func (t *Table) Column(name string) (*Column, error) { return t.only(name, t.matches(name)) }

// columnNamed is Column for a name that an earlier table had, which must not pass for a number.
func (t *Table) columnNamed(name string) (*Column, error) { return t.only(name, t.named(name)) }

func (t *Table) only(name string, found []*Column) (*Column, error) {
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1 && t.shared[cell.Fold(name)] != nil:
		return nil, t.standsTwice(name, found)
	case len(found) > 1:
		return nil, fmt.Errorf("%s: %s could be the column %s or %s; spell it exactly", t.Source(), cell.Quote(name), cell.Quote(found[0].name), cell.Quote(found[1].name))
	}
	advice := cell.Suggest(name, t.Names(), "columns")
	switch {
	case t.origin.nameless && t.origin.lines != nil:
		advice += " (it was read as having no header: see " + headerHint + ")"
	case len(t.columns) == 1 && strings.ContainsFunc(t.columns[0].name, isSeparator):
		advice += " (it was read as one column: see " + separatorHint + ")"
	case t.origin.lines != nil && t.Len() > 0 && slices.ContainsFunc(t.columns, func(c *Column) bool { return cell.Fold(c.Text(0)) == cell.Fold(name) }):
		advice += " (the name is on " + t.columns[0].position(0) + ": leave out the lines above it with Options.Skip)"
	}
	return nil, fmt.Errorf("%s has no column %s; %s", t.Source(), cell.Quote(name), advice)
}

func (t *Table) standsTwice(name string, columns []*Column) error {
	return fmt.Errorf("%s: the column name %s stands twice, in columns %d and %d; give the one that you mean by its number, or leave them out with Columns.Ignore",
		t.Source(), cell.Quote(name), slices.Index(t.numbered, columns[0])+1, slices.Index(t.numbered, columns[1])+1)
}

func (t *Table) lookUp(names []string) ([]*Column, error) { return t.lookUpBy(t.Column, names) }

func (t *Table) lookUpBy(find func(string) (*Column, error), names []string) ([]*Column, error) {
	columns, seen := make([]*Column, len(names)), map[*Column]bool{}
	for j, name := range names {
		c, err := find(name)
		if err != nil {
			return nil, err
		}
		if seen[c] {
			return nil, t.namedTwice(c)
		}
		columns[j], seen[c] = c, true
	}
	return columns, nil
}

func (t *Table) namedTwice(c *Column) error {
	return fmt.Errorf("%s: the column %s is named twice", t.Source(), cell.Quote(c.name))
}

// listed returns the column of a name, or else those of a comma-separated list, as Layout.Time takes it.
func (t *Table) listed(list string) ([]*Column, error) {
	names, err := cell.SplitList(list)
	if t.matches(list) != nil || err != nil || len(names) < 2 {
		names = []string{list}
	}
	return t.lookUp(names)
}

// covered returns all the columns that an entry in a role stands for.
func (t *Table) covered(name string) ([]*Column, error) {
	switch found := t.matches(name); {
	case name == "":
		return nil, nil
	case len(found) > 1 && t.shared[cell.Fold(name)] != nil:
		return found, nil
	}
	return t.listed(name)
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
// So is a name that the file gives to two of the rest.
func (t *Table) Rest(taken ...string) ([]string, error) {
	isTaken := map[*Column]bool{}
	for _, name := range taken {
		columns, err := t.covered(name)
		if err != nil {
			return nil, err
		}
		for _, c := range columns {
			isTaken[c] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.shared)) {
		if left := slices.DeleteFunc(slices.Clone(t.shared[name]), func(c *Column) bool { return isTaken[c] || c.unnamed }); len(left) > 1 {
			return nil, t.standsTwice(name, left)
		}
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
		for _, name := range roles[role] {
			columns, err := t.covered(name)
			if err != nil {
				return err
			}
			for _, c := range columns {
				if other, ok := roleOf[c]; other == role {
					return t.namedTwice(c)
				} else if ok {
					return fmt.Errorf("%s: the column %s has two roles, %s and %s", t.Source(), cell.Quote(c.name), other, role)
				}
				roleOf[c] = role
			}
		}
	}
	return nil
}
