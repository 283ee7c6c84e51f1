package main

import "testing"

func TestMessagesNameFlags(t *testing.T) {
	for message, want := range map[string]string{
		"name it in Columns.Time, or in Columns.Ignore.": "name it in --time, or in --ignore.",
		"set Options.DateOrder or Columns.Targets":       "set --date-order or --target",
		`try Options.Missing = "-9999"`:                  "try --missing=-9999",
		`try Options.Missing = "***" or "?"`:             `try --missing '***' or "?"`,
		"Options.Decimal = ',' or Config.Fits = 3":       "--decimal , or --fits 3",
		"Options.Header = NoHeader":                      "--no-header",
		`column "Config.Seed" of ForecastOptions.Steps`:  `column "Config.Seed" of --steps`,
	} {
		if got := withFlagNames(message); got != want {
			t.Errorf("%s\ngives %s\n want %s", message, got, want)
		}
	}
}
