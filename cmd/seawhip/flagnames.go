package main

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// The library's errors and notes name Go fields, as in Columns.Time or Options.Missing = "-9999".
// The first branch passes over quoted text, which is the user's.
var fieldInMessage = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\b((?:\w*Options|Columns|Config)\.([A-Z]\w*))(?: = ("(?:[^"\\\n]|\\.)*"|'.'|\w+))?`)

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// irregularFlags holds the fields, and the fields with a value, whose flag is not the field's name.
var irregularFlags = map[string]string{
	"Config.Seasons":              "--season",
	"Config.NoSeasons":            "--season none",
	"Columns.Targets":             "--target",
	"Options.Header = WithHeader": "--header",
	"Options.Header = NoHeader":   "--no-header",
}

// withFlagNames rewrites a message of the library for users of the command.
func withFlagNames(message string) string {
	return fieldInMessage.ReplaceAllStringFunc(message, func(match string) string {
		parts := fieldInMessage.FindStringSubmatch(match)
		field, name, value := parts[1], parts[2], parts[3]
		if flag, found := irregularFlags[match]; found || field == "" {
			return cmp.Or(flag, match)
		}
		flag := cmp.Or(irregularFlags[field], "--"+strings.ToLower(wordStart.ReplaceAllString(name, "$1-$2")))
		if text, err := strconv.Unquote(value); err == nil {
			value = text
		}
		switch {
		case value == "":
			return flag
		case strings.HasPrefix(value, "-"): // which would be taken for another flag
			return flag + "=" + shellWord(value)
		}
		return flag + " " + shellWord(value)
	})
}

var plainWord = regexp.MustCompile(`^[\w.,:/%+=@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
