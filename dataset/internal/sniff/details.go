package sniff

import (
	"regexp"
	"slices"
	"strings"
)

// isText reports whether a record next to the table is a label with its details, or prose, and not a row with a fault.
func (s *shape) isText(r record) bool {
	fitting, strange := s.fit(r)
	first := r.at(s.lead)
	switch {
	case s.keyed && isLabel(r, s.lead), r.count(blank) == len(r.cells) && (!s.hasWidth(r) || isRule(r)):
		return true
	case s.separator == spaces && !s.hasWidth(r):
		return strange > fitting || r.count(word) > s.width-s.values+fitting
	case fitting > 0: // a footnote has a number, and words in place of all other values
		return s.keyed && r.apart && r.kindAt(s.lead) == number && fitting == 1 && strange == s.values-1 && len(r.cells[r.filled()-1]) > len("missing")
	case !s.hasWidth(r):
		return r.apart || r.count(word) > 0 && (len(r.cells) > 1 && s.values > 0 || strings.ContainsAny(first, " :") || s.columns[s.lead] != word)
	}
	isPhrase := strings.Contains(first, " ") || strings.HasSuffix(first, ":") || r.filled() <= s.lead
	return s.values > 0 && isPhrase && (r.apart || strings.Contains(first, ": ") || s.columns[s.lead] != word) && !s.recurs(r, s.lead, 0)
}

// isRule recognises a line drawn under a header.
func isRule(r record) bool {
	text := strings.Join(r.cells, "")
	return len(r.cells) > 1 && len(text) > 3*len(r.cells) && strings.Trim(text, "-=_+:") == ""
}

const unitName = `(?:[kMGmcdhnuµμ]?(?:m|g|s|l|L|W|Wh|V|A|Pa|J|N|Hz|bar|mol|S|t)|deg(?:rees?)?[ _]?[A-Z]?|°[CF]?|[CFK%‰-]|pp[mbt]v?|percent|` +
	`(?i:(?:kilo|centi|milli)?(?:met(?:re|er)|gram|lit(?:re|er)|watt|volt)s?|feet|inches|miles|celsius|fahrenheit|kelvin|seconds?|minutes?|tonnes|dollars|euros?|persons|index|number|units?|thousands?|millions?)|` +
	`(?:sec|min|hour|hr|day|week|month|year|yr)s?|h|d|mo|dy|mn|ft|in|mi|nmi|kts?|knots|mph|mb|psi|rpm|dB|count|UTC|GMT|USD|EUR|GBP|\p{Sc})(?:\^?(?:-[123]|[23²³]))?`

var unitCell = regexp.MustCompile(`^#?(?:\(.*\)|\[.*\]|` + unitName + `(?:[/*·. ]` + unitName + `)*)$`)

// isUnits reports whether half of a record's cells or more are in brackets, or are well-known units.
func isUnits(r record) bool {
	units, others := 0, 0
	for _, text := range r.cells {
		if unitCell.MatchString(text) {
			units++
		} else if strings.Trim(text, "#") != "" {
			others++
		}
	}
	return units > 0 && units >= others
}

// isDetails reports whether a record below the header holds units, a series' code or the like, and is not a row.
func (s *shape) isDetails(i int) bool {
	r := s.records[i]
	fitting, strange := s.fit(r)
	switch dates := slices.Index(s.columns, date); {
	case dates >= 0 && (r.at(dates) == "" || isLabel(r, dates)) && fitting+strange > 0 && s.lacksOnlyDate(i, dates):
		return true
	case s.isRow(r):
		return false
	case r.comment || s.isText(r):
		return true
	case r.count(blank) == len(r.cells): // ",-,-" gives no units, and has no key
		return r.at(s.lead) == "" && (s.keyed || s.columns[s.lead] == word) && slices.ContainsFunc(r.cells, unitCell.MatchString)
	case fitting > 0 || strange == 0:
		return false
	}
	for j, want := range s.columns {
		if want != word && unitCell.MatchString(r.at(j)) {
			return true
		}
	}
	return strange > 1 || s.keyed && r.at(s.lead) == ""
}

// lacksOnlyDate reports whether the rows below a record all have a date where it has a label, or
// has none: in their first column, or after a key that the record does not share.
func (s *shape) lacksOnlyDate(i, dates int) bool {
	const leastRows = 4
	rows := slices.DeleteFunc(slices.Clone(s.records[i+1:]), func(r record) bool { return !s.isRow(r) && r.kindAt(s.lead) != blank })
	if len(rows) < leastRows || slices.ContainsFunc(rows, func(r record) bool { return r.kindAt(dates) != date }) {
		return false
	}
	return dates == s.lead || isLabel(s.records[i], dates) || s.columns[s.lead] == word && !slices.ContainsFunc(rows[:leastRows], func(r record) bool {
		return r.at(s.lead) != rows[0].at(s.lead) || r.at(s.lead) == s.records[i].at(s.lead)
	})
}

// standsOut reports whether a row has a word of its own where the others start with numbers, or has only numbers that are far from theirs.
func (s *shape) standsOut(i int) bool {
	const leastRows = 8
	r, rows := s.records[i], s.records[i+1:]
	if s.keyed || s.recurs(r, s.lead, i+1) {
		return false
	}
	if s.columns[s.lead] == number && s.width > 1 && isLabel(r, s.lead) {
		return true
	}
	for j, k := range r.kinds {
		if k == date || k == number && !isFarFrom(valueOf(r.cells[j]), rows, j) {
			return false
		}
	}
	return len(rows) >= leastRows && r.count(number) > 0
}
