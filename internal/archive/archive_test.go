package archive

import (
	"archive/zip"
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npz"
	"gonum.org/v1/gonum/mat"
)

type manifest struct {
	Title string  `json:"title"`
	Scale float64 `json:"scale"`
}

var (
	kind    = Kind{"test", 2}
	content = manifest{"a <b>", math.Nextafter(0.3, 1)}
	weights = []float64{math.Pi, math.Inf(-1), math.NaN(), math.Copysign(0, -1), 5e-324, 6}
)

func sampleArrays() *Arrays {
	var a Arrays
	a.PutFloats("layer/w", weights, 2, 3)
	a.PutInts("edges", []int{-1, math.MaxInt})
	a.PutGroup("state/", map[string][]float64{"x": {1, 2}, "none": nil})
	return &a
}

func encode(t testing.TB, kind Kind) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := Write(&b, kind, content, sampleArrays()); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func sameBits(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.npz")
	if err := Save(path, kind, content, sampleArrays()); err != nil {
		t.Fatal(err)
	}
	got, f, err := Load[manifest](path, Kind{"other", 1}, Kind{"test", 3})
	if err != nil || got != content || f.Kind != kind {
		t.Fatal(got, f, err)
	}
	if w, err := f.Floats("layer/w", -1, 3); !sameBits(w, weights) {
		t.Error(w, err)
	}
	if edges, err := f.Ints("edges"); !slices.Equal(edges, []int{-1, math.MaxInt}) {
		t.Error(edges, err)
	}
	if group, err := f.Group("state/"); !reflect.DeepEqual(group, map[string][]float64{"x": {1, 2}, "none": {}}) {
		t.Error(group, err)
	}
	if stated, err := KindOf(path); stated != kind {
		t.Error(stated, err)
	}
	_, err = f.Floats("layer/w", 3, 2)
	wantError(t, err, path+` is damaged: array "layer/w" has the shape (2, 3), not (3, 2)`)
	_, err = f.Floats("edges")
	wantError(t, err, "wrong type")
	_, err = f.Ints("absent")
	wantError(t, err, `no array "absent"`)
	_, err = KindOf(filepath.Dir(path))
	wantError(t, err, "directory")
	_, err = KindOf(path + "x")
	wantError(t, err, "cannot read "+path)
}

func TestAnotherLibraryReadsIt(t *testing.T) {
	data := encode(t, kind)
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil || z.File[0].Name != "manifest.json" {
		t.Fatal(err)
	}
	r, err := npz.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	var w mat.Dense
	if err := r.Read("layer/w.npy", &w); err != nil || w.RawMatrix().Cols != 3 || !sameBits(w.RawMatrix().Data, weights) {
		t.Error(w, err)
	}
}

func TestBytesAreDeterministic(t *testing.T) {
	first := encode(t, kind)
	for range 10 {
		if !bytes.Equal(encode(t, kind), first) {
			t.Fatal("the bytes differ")
		}
	}
}

func TestUnloadableContentIsNotWritten(t *testing.T) {
	twice, misshapen := sampleArrays(), sampleArrays()
	twice.PutInts("edges", nil)
	misshapen.PutFloats("v", weights, 4)
	wantError(t, Write(io.Discard, kind, content, twice), `two arrays are named "edges"`)
	wantError(t, Write(io.Discard, kind, content, misshapen), "6 values but the shape (4,)")
	wantError(t, Write(io.Discard, kind, manifest{Scale: math.NaN()}, nil), "NaN")
}

const validManifest = `{"format": "seawhip", "kind": "test", "version": 1, "content": {}}`

// forged returns an archive with any manifest, and an array whose entry claims any size.
func forged(manifest, shape string, claimed uint64) []byte {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	if manifest != "" {
		w, _ := z.Create("manifest.json")
		_, _ = io.WriteString(w, manifest)
	}
	header := "{'descr': '<f8', 'fortran_order': False, 'shape': " + shape + ", }\n"
	array := "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header
	w, _ := z.CreateRaw(&zip.FileHeader{Name: "w.npy", CompressedSize64: uint64(len(array)), UncompressedSize64: max(claimed, uint64(len(array)))})
	_, _ = io.WriteString(w, array)
	_ = z.Close()
	return b.Bytes()
}

func faultyFiles(t testing.TB) map[string][]byte {
	return map[string][]byte{
		"is empty":                      nil,
		"is not a seawhip file: models": []byte("a,b\n1,2\n"),
		"has no manifest.json":          forged("", "(0,)", 0),
		"another program's":             forged(`{"name": "extension"}`, "(0,)", 0),
		"no kind or no version":         forged(`{"format": "seawhip"}`, "(0,)", 0),
		"its manifest: json":            forged(strings.Replace(validManifest, "{}", `{"scale": "x"}`, 1), "(0,)", 0),
		"newer seawhip":                 encode(t, Kind{"test", 3}),
		`kind "other", not "test"`:      encode(t, Kind{"other", 1}),
		"claims the shape":              forged(validManifest, "(100000, 100000)", 0),
		"impossible shape":              forged(validManifest, "(4294967296, 4294967296)", 0),
		"claim more than the limit":     forged(validManifest, "(1000000000000,)", 1<<50),
		"cut short":                     forged(validManifest, "(400000000,)", 3_200_000_200),
	}
}

func TestFaultyFilesAreNamed(t *testing.T) {
	for want, data := range faultyFiles(t) {
		_, _, err := Read[manifest](data, "m.npz", kind)
		wantError(t, err, "m.npz ")
		wantError(t, err, want)
	}
}

func TestNoDamagePassesInSilence(t *testing.T) {
	data := encode(t, kind)
	for i := range data {
		_, _, err := Read[manifest](data[:i], "m.npz", kind)
		wantError(t, err, "m.npz ")

		// Some bytes, such as the dates, mean nothing.
		flipped := slices.Clone(data)
		flipped[i] ^= 0x10
		got, f, err := Read[manifest](flipped, "m.npz", kind)
		var w []float64
		if err == nil {
			w, err = f.Floats("layer/w", 2, 3)
		}
		if err != nil {
			wantError(t, err, "m.npz ")
		} else if got != content || !sameBits(w, weights) {
			t.Errorf("a flip in byte %d gave %v, %v", i, got, w)
		}
	}
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.npz")
	if err := Save(path, kind, content, sampleArrays()); err != nil {
		t.Fatal(err)
	}
	wantError(t, Save(path, kind, math.Inf(1), nil), "cannot write "+path)
	if data, _ := os.ReadFile(path); !bytes.Equal(data, encode(t, kind)) {
		t.Error("the file changed")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(f, kind))
	for _, data := range faultyFiles(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := Read[manifest](data, "m.npz", kind); err != nil {
			wantError(t, err, "m.npz ")
		}
	})
}
