package dataset

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
)

func mustRead(t testing.TB, text string, options *Options) *Table {
	t.Helper()
	table, err := Read(strings.NewReader(text), "f.csv", options)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// content reads a file and shows its named columns: site as text, and the others as numbers.
func content(text string, options *Options) (string, error) {
	table, err := Read(strings.NewReader(text), "f.csv", options)
	if err != nil {
		return "", err
	}
	names, err := table.Rest()
	if err != nil {
		return "", err
	}
	var parts []string
	for _, name := range names {
		c, _ := table.Column(name)
		values, err := c.Floats()
		shown := fmt.Sprint(values)
		if cell.Fold(name) == "site" {
			var levels []string
			levels, _, err = c.Levels()
			shown = fmt.Sprint(levels)
		}
		if err != nil {
			return "", err
		}
		parts = append(parts, cell.Fold(name)+shown)
	}
	return strings.Join(parts, " "), nil
}

const (
	clean        = "site,x,y\n01001,1.5,-2\n01003,1234.25,\n01005,0.125,7\n"
	cleanContent = "site[01001 01003 01005] x[1.5 1234.25 0.125] y[-2 NaN 7]"
)

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func rewritten(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

var sameAsClean = map[string]string{
	"clean":              clean,
	"semicolons":         rewritten(",", ";"),
	"tabs":               rewritten(",", "\t"),
	"bars":               rewritten(",", " | "),
	"decimal commas":     rewritten(",", ";", ".", ","),
	"tabs and commas":    rewritten(",", "\t", ".", ","),
	"quoted commas":      rewritten("1.5", `"1,5"`, "1234.25", `"1234,25"`, "0.125", `"0,125"`),
	"thousands commas":   rewritten("1234.25", `"1,234.25"`),
	"thousands points":   rewritten("1234.25", "1.234,25", ",", ";", ".", ","),
	"thousands spaces":   rewritten("1234.25", "1\u00a0234,25", ",", ";", ".", ","),
	"exponents":          rewritten("1.5", "+1.5E+00", "0.125", "125e-3"),
	"typographic minus":  rewritten("-", "−"),
	"CRLF":               rewritten("\n", "\r\n"),
	"CRCRLF":             rewritten("\n", "\r\r\n"),
	"CR":                 rewritten("\n", "\r"),
	"no last newline":    strings.TrimSpace(clean),
	"BOM":                "\ufeff" + clean,
	"UTF-16":             utf16(rewritten(",", "\t", "\n", "\r\n"), unicode.LittleEndian),
	"UTF-16 big-endian":  utf16(clean, unicode.BigEndian),
	"gzip":               gzipped(clean),
	"gzipped UTF-16":     gzipped(utf16(clean, unicode.LittleEndian)),
	"all quoted":         `"` + strings.TrimSuffix(rewritten(",", `","`, "\n", "\"\n\""), `"`),
	"spaces and case":    rewritten("site,x,y", " Site ,X , Y", ",", " , "),
	"title":              "Survey of sites\n" + clean,
	"title with commas":  "Sites, by code, in full\n\n" + clean,
	"title with a quote": "The \"big\" survey\n" + clean,
	"padded title":       "Survey,,\n,,\n" + clean,
	"details":            "Exported by,Ann,\nRows,3,\n" + clean,
	"group names":        "Key,Measures,\n" + clean,
	"dashes for units":   rewritten("y\n", "y\n,m,-\n"),
	"comments":           "# one, two, three\n# four\n" + clean,
	"comment header":     "# " + clean,
	"separator line":     "sep=;\n" + rewritten(",", ";"),
	"empty rows":         "\n\n" + rewritten("\n", "\n\n,,\n  \n"),
	"trailing separator": rewritten("\n", ",\n"),
	"only in the header": rewritten("y\n", "y,\n"),
	"only in the rows":   rewritten("y\n", "y\n", "\n", ",\n"),
	"totals":             clean + "Total,1235.875,5\n",
	"pandas index":       ",site,x,y\n0,01001,1.5,-2\n1,01003,1234.25,\n2,01005,0.125,7\n",
	"pandas index twice": ",Unnamed: 0,site,x,y\n0,0,01001,1.5,-2\n1,1,01003,1234.25,\n2,2,01005,0.125,7\n",
	"R write.csv":        "\"\",\"site\",\"x\",\"y\"\n\"1\",\"01001\",1.5,-2\n\"2\",\"01003\",1234.25,NA\n\"3\",\"01005\",0.125,7\n",
	"R write.table":      "\"site\" \"x\" \"y\"\n\"1\" \"01001\" 1.5 -2\n\"2\" \"01003\" 1234.25 NA\n\"3\" \"01005\" 0.125 7\n",
	"R with tabs":        "site\tx\ty\n1\t01001\t1.5\t-2\n2\t01003\t1234.25\tNA\n3\t01005\t0.125\t7\n",
	"aligned":            "site     x     y\n01001  1.5    -2\n01003  1234.25 NaN\n01005  0.125   7\n",
	"#N/A":               rewritten(",\n", ",#N/A\n"),
	"null":               rewritten(",\n", ",NULL\n"),
}

func TestVariantsGiveTheCleanResult(t *testing.T) {
	for name, text := range sameAsClean {
		t.Run(name, func(t *testing.T) {
			got, err := content(text, nil)
			if err != nil {
				t.Fatal(err)
			}
			wantText(t, got, cleanContent)
		})
	}
}

var otherFiles = []struct {
	text    string
	options Options
	want    string
}{
	{text: "1,2\n3,4\n", want: "x1[1 3] x2[2 4]"},
	{text: "1,2,\n3,4,\n", want: "x1[1 3] x2[2 4]"},
	{text: "1,,2\n3,,4\n", want: "x1[1 3] x2[NaN NaN] x3[2 4]"},
	{text: "NA,NA\n3,4\n", want: "x1[NaN 3] x2[NaN 4]"},
	{text: "1,5;2,5\n3,5;4,5\n", want: "x1[1.5 3.5] x2[2.5 4.5]"},
	{text: "My data\n1.5,2,3\n4,5,6\n", want: "x1[1.5 4] x2[2 5] x3[3 6]"},
	{text: "1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", want: "x1[1 3] x2[2 4]"},
	{text: "# a b\n1.0 2.0\n3.0 4.0\n", want: "a[1 3] b[2 4]"},
	{text: "0,1\n1,2\n", want: "x1[0 1] x2[1 2]"},
	{text: "0,1,2\n0.5,1.5,2.5\n", want: "0[0.5] 1[1.5] 2[2.5]"},
	{text: ",0,1\n0,5,6\n1,7,8\n", want: "0[5 7] 1[6 8]"},
	{text: ",0\n0,5\n1,7\n", want: "0[5 7]"},
	{text: "t,2019,2020\n1,5,6\n2,7,8\n", want: "t[1 2] 2019[5 7] 2020[6 8]"},
	{text: "2019,2020\n5,6\n", options: Options{Header: WithHeader}, want: "2019[5] 2020[6]"},
	{text: "0\n0.5\n", options: Options{Header: NoHeader}, want: "x1[0 0.5]"},
	{text: "y\n1\n", want: "y[1]"},
	{text: "y\n1,5\n2\n-3,25\n", want: "y[1.5 2 -3.25]"},
	{text: "y\n1 234\n2 345\n", want: "y[1234 2345]"},
	{text: "sea level\n1.5\n2.5\n", want: "sea level[1.5 2.5]"},
	{text: "Sea levels by year\ny\n1.5\n2.5\n", want: "y[1.5 2.5]"},
	{text: "Levels\n\ny\n1.5\n2.5\n", want: "y[1.5 2.5]"},
	{text: "Rows:,2\na,b\n1,2\n3,4\n5,6\n", want: "a[1 3 5] b[2 4 6]"},
	{text: "1,5\n2,5\n", options: Options{Decimal: ','}, want: "x1[1.5 2.5]"},
	{text: "a;b\n1,234;0,5\n", want: "a[1.234] b[0.5]"},
	{text: "a;b\n1.234;0,5\n", want: "a[1234] b[0.5]"},
	{text: "a,b\n\"1,234\",0.5\n", want: "a[1234] b[0.5]"},
	{text: "a,b\n1.234,5\n", want: "a[1.234] b[5]"},
	{text: "a;b\n1.234;5\n", want: "a[1.234] b[5]"},
	{text: "a;b\n1,234;5\n", options: Options{Decimal: ','}, want: "a[1.234] b[5]"},
	{text: "a;b\n1,234;5\n", options: Options{Decimal: '.'}, want: "a[1234] b[5]"},
	{text: "a:b\n1:2\n", options: Options{Separator: ':'}, want: "a[1] b[2]"},
	{text: "t,T\n1,2\n", want: "t[1] t[2]"},
	{text: "a,,b\n1,x,2\n", want: "a[1] b[2]"},
	{text: "site,y\n5\" disk,1\n\"a;\nb\",2\n", want: "site[5\" disk a;\nb] y[1 2]"},
	{text: "site,y\nNA,1\nDE,2\n", want: "site[NA DE] y[1 2]"},
	{text: "site,y\nTotal,1\nTotal,2\n", want: "site[Total] y[1 2]"},
	{text: "site\ne\u0301\n\u00e9\n", want: "site[é]"},
	{text: "site,y\nA,\n\nB,\nC,1\n", want: "site[A B C] y[NaN NaN 1]"},
}

func TestOtherFiles(t *testing.T) {
	for _, test := range otherFiles {
		t.Run(test.text, func(t *testing.T) {
			got, err := content(test.text, &test.options)
			if err != nil {
				t.Fatal(err)
			}
			wantText(t, got, test.want)
		})
	}
}

var faultyFiles = map[string][]string{
	"":                            {"f.csv is empty"},
	"\n,,\n":                      {"f.csv is empty"},
	"a,b\n":                       {"no rows"},
	"a,b\n1,2\n\n3,oops\n5,6\n":   {`f.csv, line 4, column "b"`, `"oops" is not a number`},
	"a,b\n1,oops\n3,4\n5,6\n":     {`line 2, column "b"`, `"oops"`},
	"y\noops\n3\n4\n":             {`line 2, column "y"`, `"oops"`},
	"y\n1,5\noops\n4,5\n":         {`line 3, column "y"`, `"oops"`},
	"site,b\n\"x\ny\",2\nz,-Inf":  {`line 4, column "b"`, "infinite"},
	"a,b\n1,1e999\n":              {"infinite"},
	"a,b\n1,2\n1,0x10\n":          {`"0x10" is not a number`},
	"a,b, a\n1,2,3\n":             {`"a" stands twice`, "columns 1 and 3"},
	"a,b\n1,2\n3,4,5\n6,7\n":      {"line 3", "3 cells", "2 columns", "Options.Separator"},
	"a,b\n1,2\n3\n4\n5\n":         {"line 3", "1 cell"},
	"a,b\n1,5,2,5\n3,5,4,5\n":     {"line 2", "4 cells"},
	"a,b\n1,2\n3,\"4\n5,6\n":      {"line 3", "quote"},
	"a;b\n1,234;5\n":              {`line 2, column "a"`, "ambiguous", "1234 or 1.234", "Options.Decimal"},
	"a;b\n800;1\n1.200;5\n":       {"line 3", "ambiguous", "Options.Decimal"},
	"y\n1,234\n2,345\n":           {"ambiguous", "Options.Decimal"},
	"a;b\n1.5;1\n2.5;1\n3,5;1\n":  {"line 4", "decimal mark", "Options.Decimal"},
	"0\n0.5\n0.7\n":               {"line 1", "Options.Header = NoHeader"},
	"1.5,oops,2\n3,4,5\n6,7,8\n":  {"line 1", "Options.Header = NoHeader"},
	"site,y\n1,1\nNA,2\n":         {"line 3", "missing"},
	"a,b\n1,2\ncaf\xe9,3\n":       {"line 3", "not UTF-8"},
	"a\x00,\x00b\x00\n\x001\x00":  {"line 1", "not UTF-8"},
	"a,b\n2020-01-01,1\n":         {"is a date", "Columns.Time"},
	"\xd0\xcf\x11\xe0\xa1\xb1":    {"Excel"},
	gzipped(clean)[:40]:           {"f.csv", "cut short"},
	gzipped(gzipped(clean)):       {"compressed twice"},
	"PK\x03\x04 and nothing more": {"f.csv", "truncated"},
}

func TestFaultsAreNamed(t *testing.T) {
	for text, parts := range faultyFiles {
		t.Run(fmt.Sprintf("%+q", text), func(t *testing.T) {
			_, err := content(text, nil)
			wantError(t, err, parts...)
		})
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"Options.Separator": {Separator: '"'}, "Options.Decimal": {Decimal: ';'}, "Options.DateOrder": {DateOrder: "dym"}, "Header": {Header: 7},
	} {
		_, err := content(clean, &options)
		wantError(t, err, want)
	}
}

func TestNotesSayWhatWasLeftOut(t *testing.T) {
	wantText(t, mustRead(t, clean, nil).Notes(), "[]")
	for text, want := range map[string]string{
		"Title\n\n" + clean:   "above line 3",
		clean + "Total,1,2\n": "totals on line 5",
		"1,2\n":               "no header",
		"a,,b\n1,2,3\n":       "column 2 has no name",
		"a;b\n1.234;5\n":      "point in 1.234",
	} {
		if notes := mustRead(t, text, nil).Notes(); len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("%q: notes %q, want %q", text, notes, want)
		}
	}
}

// A file longer than the sample and than a block, arriving a byte at a time.
func TestLongFile(t *testing.T) {
	const rows = 2*cell.BlockRows + 3
	text := []byte("i,half\r\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,%v\r\n", i, float64(i)/2)
	}
	table, err := Read(iotest.OneByteReader(bytes.NewReader(text)), "f.csv", nil)
	if err != nil {
		t.Fatal(err)
	}
	m, err := table.Matrix([]string{"half", "i"}, nil)
	if err != nil || table.Len() != rows {
		t.Fatal(table.Len(), err)
	}
	for i := range rows {
		if m.At(i, 0) != float64(i)/2 || m.At(i, 1) != float64(i) {
			t.Fatalf("row %d is %v", i, m.RawRowView(i))
		}
	}
	wantText(t, table.Place(rows-1), fmt.Sprint("f.csv, line ", rows+1))
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(1, len(p)/len(e)))), nil
}

func TestLimits(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"line 2: the line is longer": io.MultiReader(strings.NewReader("a\n"), endless("1")),
		"line 3: a quote":            io.MultiReader(strings.NewReader("a,b\n1,2\n3,\""), endless(strings.Repeat("x", 99)+"\n")),
		"the limit is 50000":         strings.NewReader(strings.Repeat("1,", limit.Columns) + "1\n"),
	} {
		_, err := Read(r, "f.csv", nil)
		wantError(t, err, want)
	}
	full := rowSink{table: &Table{origin: &origin{}}, columns: make([]cell.Texts, 2), rows: MaxRows}
	wantError(t, full.Row([]string{"1", "2"}, 1), "more rows than the limit")
	full.rows, full.bytes = 1, limit.TableBytes-1
	wantError(t, full.Row([]string{"1", "2"}, 1), "larger than the limit")
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.csv")
	// Reading rows would stop below the sample, at a line that is not text.
	start := "Title\n\na\n" + strings.Repeat("1\n", 1000) + "\xff\n"
	past := int64(len(start) + MaxRows - 1000)
	if err := os.WriteFile(path, []byte(start+strings.Repeat("\n", MaxRows-1001)+"1"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		size int64
		want string
	}{
		{past, "more lines than the limit"},
		{past - 1, "line 1004"},
		{limit.TableBytes, "larger than the limit of 4 GiB"},
	} {
		if err := os.Truncate(path, test.size); err != nil {
			t.Fatal(err)
		}
		_, err := ReadFile(path, nil)
		wantError(t, err, path, test.want)
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for start, want := range map[string]string{
		"BZh91AY&SY\xc1\x00":      "bzip2; unpack it",
		"\xfd7zXZ\x00\x00\x04":    "xz; unpack it",
		"(\xb5/\xfd\x04X":         "zstd; unpack it",
		"ARROW1\x00\x00\xff":      "Feather file; save the table as CSV",
		`[{"a":1,"b":2},{"a":3}]`: "JSON; save the table as CSV",
	} {
		_, err := Read(strings.NewReader(start), "f", nil)
		wantError(t, err, want)
	}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data.csv")
	_, err := ReadFile(path, nil)
	wantError(t, err, "cannot read "+path)
	_, err = ReadFile(filepath.Dir(path), nil)
	wantError(t, err, "cannot read "+filepath.Dir(path))

	if err := os.WriteFile(path, []byte(clean), 0o600); err != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	defer func() { _, os.Stdin = os.Stdin.Close(), stdin }()
	if os.Stdin, err = os.Open(path); err != nil {
		t.Fatal(err)
	}
	for path, source := range map[string]string{path: path, "-": "standard input"} {
		if table, err := ReadFile(path, nil); err != nil || table.Len() != 3 || table.Source() != source {
			t.Errorf("%s: %v", path, err)
		}
	}
	wantError(t, CheckOutput(path, "-"), "also an input")
}
