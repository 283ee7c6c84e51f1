package parquet

import (
	"bytes"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/seawhip/seawhip/dataset"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func asCSV(t *testing.T, table *dataset.Table) string {
	var text strings.Builder
	check(t, table.WriteCSV(&text))
	return text.String()
}

func typedFile(t *testing.T) []byte {
	type row struct {
		Index int64     `parquet:"__index_level_0__"`
		ID    uint64    `parquet:"id"`
		Day   int32     `parquet:"day,date"`
		At    time.Time `parquet:"at,timestamp(millisecond)"`
		Local int64     `parquet:"local,timestamp(microsecond:local)"`
		Price int32     `parquet:"price,decimal(2:9)"`
		Level *float32  `parquet:"level,optional"`
		Open  bool      `parquet:"open"`
		Site  string    `parquet:"site,dict"`
		Tags  []string  `parquet:"tags,list"`
	}
	at := time.Date(2022, time.May, 1, 10, 0, 0, 0, time.UTC)
	var file bytes.Buffer
	check(t, pq.Write(&file, []row{
		{0, 1<<64 - 1, 19113, at, at.UnixMicro(), -1234, new(float32(0.5)), true, "01001", []string{"a", "b"}},
		{1, 7, -1, at.Add(time.Second / 4), 0, 5, nil, false, "01001", nil},
	}, pq.MaxRowsPerRowGroup(1), pq.KeyValueMetadata("pandas", `{"columns": [{"field_name": "at", "metadata": {"timezone": "Asia/Tokyo"}}]}`)))
	return file.Bytes()
}

func TestTypes(t *testing.T) {
	table, err := dataset.Read(bytes.NewReader(typedFile(t)), "f", nil)
	check(t, err)
	const want = "index,id,day,at,local,price,level,open,site\n" +
		"0,18446744073709551615,2022-05-01,2022-05-01 19:00:00+09:00,2022-05-01 10:00:00,-12.34,0.5,1,01001\n" +
		"1,7,1969-12-31,2022-05-01 19:00:00.25+09:00,1970-01-01 00:00:00,0.05,,0,01001\n"
	if got := asCSV(t, table); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if rest, _ := table.Rest(); rest[0] != "id" || !strings.Contains(table.Notes()[0], `"tags"`) {
		t.Errorf("the default columns are %q, and the notes %q", rest, table.Notes())
	}
}

func TestResultsReadBack(t *testing.T) {
	table, err := dataset.New(
		dataset.Texts("z", []string{"01001", "", "=1"}), dataset.Texts("t", []string{"1", "-2", "9007199254740993"}),
		dataset.Numbers("a", []float64{math.Pi, math.NaN(), -1e-300}))
	check(t, err)
	table = table.Take([]int{2, 1, 0})
	path := filepath.Join(t.TempDir(), "out.PARQUET")
	check(t, table.WriteFile(path))
	back, err := dataset.ReadFile(path, nil)
	check(t, err)
	if got, want := asCSV(t, back), asCSV(t, table); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	type row struct {
		Z *string  `parquet:"z,optional"`
		T int64    `parquet:"t,optional"`
		A *float64 `parquet:"a,optional"`
	}
	rows, err := pq.ReadFile[row](path)
	if err != nil || *rows[0].Z != "=1" || rows[0].T != 1<<53+1 || rows[1].A != nil || *rows[2].A != math.Pi {
		t.Errorf("the library reads %+v, %v", rows, err)
	}
}

func TestDamageIsAnError(t *testing.T) {
	file, rng := typedFile(t), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		damaged := slices.Clone(file)
		damaged[5+rng.IntN(len(file)-13)] ^= 1 << rng.IntN(8)
		if _, err := dataset.Read(bytes.NewReader(damaged), "f.parquet", nil); err != nil && !strings.Contains(err.Error(), "f.parquet") {
			t.Errorf("%q does not name the file", err)
		}
	}
	if _, err := dataset.Read(bytes.NewReader(file[:len(file)/2]), "f", nil); err == nil || !strings.Contains(err.Error(), "truncated") {
		t.Errorf("half a file gave %v", err)
	}
}
