package dataset

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// A dripReader gives one piece at each read, and logs it.
type dripReader struct {
	pieces []string
	log    *[]string
}

func (d *dripReader) Read(p []byte) (int, error) {
	if len(d.pieces) == 0 {
		return 0, io.EOF
	}
	n := copy(p, d.pieces[0])
	d.pieces, *d.log = d.pieces[1:], append(*d.log, "read")
	return n, nil
}

func TestFollowYieldsEachRowBeforeItWaits(t *testing.T) {
	var log []string
	pieces := []string{"Gauge 7\r\n", "day;y\r\n", "13.01.2020;1,5\r\n", "01.02.2020;1,234\r\n02.02.", "2020;3\r\n# note\r\n", "03.02.2020\r\n"}
	for table, err := range Follow(&dripReader{pieces, &log}, "pipe", nil) {
		if err != nil {
			wantError(t, err, "pipe, line 7", "1 cell")
			log = append(log, "error")
			continue
		}
		s, err := Split(table, Layout{Time: "day", Step: Step{Seconds: 86400}})
		if err != nil {
			t.Fatal(err)
		}
		y, err := table.Columns()[1].Floats()
		log = append(log, fmt.Sprint(table.Place(0), s.Sequences[0].Clock.Date(0).Format(" 2 Jan "), y, len(table.Notes()), err))
	}
	wantText(t, strings.Join(log, "|"),
		"read|read|read|pipe, line 3 13 Jan [1.5] 1 <nil>|read|pipe, line 4 1 Feb [1.234] 0 <nil>|read|pipe, line 5 2 Feb [3] 0 <nil>|read|error")
}

func TestFollowKeepsEmptyRowsAndCanStop(t *testing.T) {
	var log []string
	empty := 0
	for table, err := range Follow(&dripReader{[]string{"1,2\n", ",\n", "3,\n"}, &log}, "pipe", nil) {
		if err != nil {
			t.Fatal(err)
		}
		s, _ := Split(table, Layout{})
		empty += s.EmptyRows
		wantText(t, table.Names(), "[x1 x2]")
	}
	wantText(t, empty, "1")

	rows := 0
	for table, err := range Follow(endless("1,2\n"), "pipe", nil) {
		if rows += table.Len(); err != nil || table.Len() > followedRows || rows > 3*followedRows {
			wantText(t, fmt.Sprint(table.Len() <= followedRows, err), "true <nil>")
			break
		}
	}
}
