package xlsx

import (
	"bytes"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/seawhip/seawhip/dataset"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workbook has a cover, a sheet whose table starts at B3, and a small one.
func workbook(t *testing.T, from1904 bool) []byte {
	book := excelize.NewFile()
	check(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	check(t, book.SetCellValue("Sheet1", "A1", "About these data"))
	for _, name := range []string{"Levels", "More"} {
		_, err := book.NewSheet(name)
		check(t, err)
	}
	for place, cells := range map[string][]any{
		"A1": {"Levels at the weir"},
		"B3": {"day", "stamp", "clock", "share", "site", "open"},
		"B4": {44682, 44682, 0.0, 0.123456789012345, "01001", true},
		"B5": {44683, 44682 + 1.0/24, 0.5, nil, "01003", false},
		"A7": {"Source: the river office"},
	} {
		check(t, book.SetSheetRow("Levels", place, &cells))
	}
	check(t, book.SetSheetCol("More", "A1", &[]any{"y", 1.234}))
	for column, style := range map[string]excelize.Style{
		"B": {CustomNumFmt: new(`[$-409]d\-mmm\-yy\ hh:mm;@`)}, "C": {NumFmt: 14}, "D": {NumFmt: 20}, "E": {CustomNumFmt: new(`[Red]0.0 "mm/day"`)},
	} {
		id, err := book.NewStyle(&style)
		check(t, err)
		check(t, book.SetCellStyle("Levels", column+"3", column+"5", id))
	}
	file, err := book.WriteToBuffer()
	check(t, err)
	return file.Bytes()
}

func asCSV(t *testing.T, file []byte, options dataset.Options) string {
	table, err := dataset.Read(bytes.NewReader(file), "f.xlsx", &options)
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	check(t, table.WriteCSV(&text))
	return text.String() + strings.Join(table.Notes(), "\n")
}

func TestWorkbook(t *testing.T) {
	file := workbook(t, false)
	for _, test := range []struct {
		file    []byte
		options dataset.Options
		want    string
	}{
		{file, dataset.Options{}, "day,stamp,clock,share,site,open\n" +
			"2022-05-01,2022-05-01 00:00:00,00:00:00,0.123456789012345,01001,1\n2022-05-02,2022-05-01 01:00:00,12:00:00,,01003,0\nf.xlsx: skipped"},
		{file, dataset.Options{}, `read the sheet "Levels"`},
		{file, dataset.Options{}, "notes on line 7"},
		{file, dataset.Options{Skip: "4"}, "open\n2022-05-02,"},
		{file, dataset.Options{Sheet: "more"}, "y\n1.234\n"},
		{file, dataset.Options{Sheet: "3", Decimal: ','}, "y\n\"1,234\"\n"},
		{file, dataset.Options{Sheet: "Level"}, `no sheet "Level"; did you mean "Levels"`},
		{file[:len(file)/2], dataset.Options{}, "damaged"},
		{workbook(t, true), dataset.Options{}, "\n2026-05-02,"},
	} {
		if got := asCSV(t, test.file, test.options); !strings.Contains(got, test.want) {
			t.Errorf("%+v gave\n%s\nwant\n%s", test.options, got, test.want)
		}
	}
}
