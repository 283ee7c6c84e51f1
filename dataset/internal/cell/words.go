// Package cell holds the text of cells, reads it as numbers or missing values, and shows it in messages.
package cell

import (
	"fmt"
	"strings"
)

// Quote shows a user's text in a message, cut short if it is long.
func Quote(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return fmt.Sprintf("%q", text)
}

// Plural counts a noun: 1 row, 2 rows.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
