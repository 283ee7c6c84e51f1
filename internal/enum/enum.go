// Package enum spells the values of small enumerations.
package enum

import (
	"fmt"
	"slices"
	"strings"
)

// Names holds the name of each value of T, from 0.
type Names[T ~int] []string

// Of returns a value's name.
func (names Names[T]) Of(value T) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("%T(%d)", value, int(value))
	}
	return names[value]
}

// Parse sets value to the one with a name, in any letter case.
func (names Names[T]) Parse(value *T, name string) error {
	i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(name)) })
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
	}
	*value = T(i)
	return nil
}
