package main

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

const briefly = " --quick --iterations 2 -o m.npz"

// formatVersion returns the format version that a model's file states.
func (f folder) formatVersion(name string) int {
	z, err := zip.OpenReader(f.path(name))
	if err != nil {
		f.Fatal(err)
	}
	defer z.Close() //nolint:errcheck // only read
	var manifest struct{ Version int }
	text, err := fs.ReadFile(z, "manifest.json")
	if err := errors.Join(err, json.Unmarshal(text, &manifest)); err != nil {
		f.Fatal(err)
	}
	return manifest.Version
}

func TestModelsRememberHowTimesAreRead(t *testing.T) {
	const rows = 24
	day := func(i int) time.Time { return time.Date(2022, time.May, 2+i, 0, 0, 0, 0, time.UTC) }
	for _, test := range []struct {
		header, flags string
		time          func(i int) string
		next          string
		version       int
	}{
		{"t", "--time 1", func(i int) string { return day(i).Format(time.DateOnly) }, "2022-05-26", 1},
		{"t", "--time t --time-format %Y.%m", func(i int) string { return day(0).AddDate(0, i, 0).Format("2006.01") }, "2024.05", 2},
		{"t", "--time t --step workday", func(i int) string { return day((i+1)/5*7 + (i+1)%5).Format(time.DateOnly) }, "2022-06-06", 2},
		{"t", "--time t --step 1d", func(i int) string { return day(i - i/20).Format(time.DateOnly) }, "2022-05-25", 2},
		{"d,h", "--time d,h --time-zone Europe/Berlin", func(i int) string {
			return time.Date(2022, time.March, 26, 2+i, 0, 0, 0, time.UTC).Format("2006-01-02,15:04")
		}, "2022-03-27,03:00", 2},
	} {
		t.Run(test.flags, func(t *testing.T) {
			f := newFolder(t)
			f.generate("d.csv", test.header+",y", rows, func(i int, _ *rand.Rand) string { return fmt.Sprint(test.time(i), ",", swing(0, i)) })
			f.run("nssm train d.csv --plain " + test.flags + briefly) // in which only the times can need a newer version
			for _, words := range []string{"nssm forecast m.npz --steps 1", "nssm forecast m.npz d.csv --steps 1 --plot p.svg"} {
				if got := f.run(words).stdout; !strings.HasPrefix(got, test.header+",y_mean") || !strings.Contains(got, "\n"+test.next+",") {
					t.Errorf("%s gave\n%swant the time %s", words, got, test.next)
				}
			}
			if got := len(f.parse(f.run("nssm smooth m.npz d.csv --plot p.svg").stdout).numbers("y_mean")); got != rows {
				t.Errorf("smoothing gave %d rows", got)
			}
			if got := f.formatVersion("m.npz"); got != test.version {
				t.Errorf("the NSSM has version %d, want %d", got, test.version)
			}
			f.run("ccnf train d.csv --target y --similarity lag:1 " + test.flags + briefly)
			if got := len(f.parse(f.run("ccnf predict m.npz d.csv --plot p.svg").stdout).numbers("y_mean")); got != rows {
				t.Errorf("prediction gave %d rows", got)
			}
			if got := f.formatVersion("m.npz"); got != test.version {
				t.Errorf("the CCNF has version %d, want %d", got, test.version)
			}
		})
	}
}

func TestMessagesNameTheFlagsThatSettleAFile(t *testing.T) {
	f := newFolder(t)
	f.generate("d.csv", "t,H\xf6he", 24, func(i int, _ *rand.Rand) string {
		return fmt.Sprint(i, ",", cmp.Or(map[int]string{5: "-9999", 9: "-9999", 12: "***"}[i], fmt.Sprint(swing(0, i))))
	})
	train := "nssm train d.csv --time t" + briefly
	f.expect(train, exitFailure, "--encoding windows-1252")
	train += " --encoding windows-1252"
	f.expect(train, exitFailure, "--missing '***'")
	f.expect(train+" --missing ***", 0, "--missing '***,-9999'")
	if notes := f.run(train + " --missing -9999 --missing ***").stderr; strings.Contains(notes, "--missing") {
		t.Errorf("both marks were given, yet: %s", notes)
	}
	f.expect(train+" --missing --quick", exitUsage, "--missing")
	f.expect(train+" --step soon", exitUsage, "is not a step")

	f.run("nssm forecast m.npz --steps 3 -o out.parquet")
	f.run("ccnf train out.parquet --target 2 --features t" + briefly)
	f.expect("nssm forecast m.npz --steps 3 --paths paths.npz", exitUsage, "must not end in .npz")
}
