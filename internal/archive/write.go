// Package archive is the one file format for models, checkpoints and parameter
// sets: a NumPy .npz of named arrays, with a JSON manifest that gives the file's
// kind and format version. docs/files.md describes it.
package archive

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/seawhip/seawhip/internal/atomicfile"
	"github.com/seawhip/seawhip/internal/npy"
)

const (
	formatName   = "seawhip"
	manifestName = "manifest.json"
	arraySuffix  = ".npy"

	maxArrayBytes    = 4 << 30 // of all arrays together
	maxManifestBytes = 256 << 20
)

// A Kind says what a file holds, and in which version of that kind's format.
type Kind struct {
	Name    string `json:"kind"`
	Version int    `json:"version"`
}

// envelope is the content of manifest.json.
type envelope[M any] struct {
	Format string `json:"format"`
	Kind
	Content M `json:"content"`
}

type array struct {
	name   string
	shape  []int
	isInt  bool
	floats []float64
	ints   []int
}

// Arrays is a set of named arrays to be saved. The zero value is empty.
type Arrays struct{ list []array }

// PutFloats adds a row-major array, without copying it. With no shape it is a vector.
func (a *Arrays) PutFloats(name string, data []float64, shape ...int) {
	a.list = append(a.list, array{name: name, shape: shapeOrVector(shape, len(data)), floats: data})
}

// PutInts is PutFloats for integers.
func (a *Arrays) PutInts(name string, data []int, shape ...int) {
	a.list = append(a.list, array{name: name, shape: shapeOrVector(shape, len(data)), isInt: true, ints: data})
}

// PutGroup adds a vector for each entry of group, named by the prefix and the entry's key.
func (a *Arrays) PutGroup(prefix string, group map[string][]float64) {
	for name, data := range group {
		a.PutFloats(prefix+name, data)
	}
}

func shapeOrVector(shape []int, n int) []int {
	if len(shape) == 0 {
		return []int{n}
	}
	return slices.Clone(shape)
}

// sorted returns the arrays by name, once it is sure that they could be loaded again.
func (a *Arrays) sorted() ([]array, error) {
	if a == nil {
		return nil, nil
	}
	list := slices.SortedFunc(slices.Values(a.list), func(x, y array) int { return strings.Compare(x.name, y.name) })
	var bytes int64
	for i, x := range list {
		n := len(x.floats) + len(x.ints)
		if (npy.Header{Shape: x.shape}).Len() != n || slices.Min(x.shape) < 0 {
			return nil, fmt.Errorf("array %q has %d values but the shape %s", x.name, n, npy.Tuple(x.shape))
		}
		if i > 0 && x.name == list[i-1].name {
			return nil, fmt.Errorf("two arrays are named %q", x.name)
		}
		bytes += 8*int64(n) + 256 // and room for the header
	}
	if bytes > maxArrayBytes {
		return nil, fmt.Errorf("the arrays take %d MiB, and the limit is %d MiB", bytes>>20, maxArrayBytes>>20)
	}
	return list, nil
}

// Save is Write to a file, which is replaced atomically.
func Save[M any](path string, kind Kind, manifest M, arrays *Arrays) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, kind, manifest, arrays) })
}

// Write writes a manifest, as JSON, and arrays, which may be nil. The same
// content always gives the same bytes.
func Write[M any](w io.Writer, kind Kind, manifest M, arrays *Arrays) error {
	text, err := json.MarshalIndent(envelope[M]{formatName, kind, manifest}, "", " ")
	if err != nil {
		return fmt.Errorf("encoding the manifest: %w", err)
	}
	if len(text) > maxManifestBytes {
		return fmt.Errorf("the manifest takes %d MiB, and the limit is %d MiB", len(text)>>20, maxManifestBytes>>20)
	}
	list, err := arrays.sorted()
	if err != nil {
		return err
	}
	z := zip.NewWriter(w)
	member, err := createMember(z, manifestName)
	if err != nil {
		return err
	}
	if _, err := member.Write(text); err != nil {
		return err
	}
	for _, x := range list {
		if err := x.write(z); err != nil {
			return err
		}
	}
	return z.Close()
}

func (x array) write(z *zip.Writer) error {
	member, err := createMember(z, x.name+arraySuffix)
	if err != nil {
		return err
	}
	if x.isInt {
		return npy.Write(member, x.ints, x.shape)
	}
	return npy.Write(member, x.floats, x.shape)
}

// createMember uses neither the clock nor a compressor, which could change the bytes.
func createMember(z *zip.Writer, name string) (io.Writer, error) {
	return z.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)})
}
