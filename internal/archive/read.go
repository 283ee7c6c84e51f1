package archive

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/internal/atomicfile"
	"github.com/seawhip/seawhip/internal/npy"
)

// A File holds the arrays of a loaded archive, all read and checksummed.
type File struct {
	Kind Kind // as the file states it

	name   string
	arrays map[string]array
}

// Load reads a file of one of the given kinds, in that version or an older one.
func Load[M any](path string, kinds ...Kind) (manifest M, f *File, err error) {
	err = withFile(path, func(r io.ReaderAt, size int64) error {
		manifest, f, err = read[M](r, size, path, kinds)
		return err
	})
	return manifest, f, err
}

// Read is Load from memory. Messages call the file name.
func Read[M any](data []byte, name string, kinds ...Kind) (M, *File, error) {
	return read[M](bytes.NewReader(data), int64(len(data)), name, kinds)
}

// KindOf returns a file's kind without reading its arrays.
func KindOf(path string) (Kind, error) {
	f := &File{name: path}
	err := withFile(path, func(r io.ReaderAt, size int64) error {
		_, _, err := f.open(r, size)
		return err
	})
	return f.Kind, err
}

func withFile(path string, use func(r io.ReaderAt, size int64) error) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, atomicfile.Cause(err))
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("cannot read %s: it is a directory or a stream, not a file", path)
	}
	return use(file, info.Size())
}

func read[M any](r io.ReaderAt, size int64, name string, kinds []Kind) (M, *File, error) {
	var manifest, none M
	f := &File{name: name, arrays: map[string]array{}}
	z, content, err := f.open(r, size)
	if err != nil {
		return none, nil, err
	}
	if err := f.checkKind(kinds); err != nil {
		return none, nil, err
	}
	if err := json.Unmarshal(content, &manifest); err != nil {
		return none, nil, f.Damaged("its manifest: %w", err)
	}
	if err := f.readArrays(z); err != nil {
		return none, nil, err
	}
	return manifest, f, nil
}

// open reads the directory and the manifest, and sets f.Kind.
func (f *File) open(r io.ReaderAt, size int64) (*zip.Reader, json.RawMessage, error) {
	var magic [2]byte
	if n, _ := r.ReadAt(magic[:], 0); n == 0 {
		return nil, nil, fmt.Errorf("%s is empty, not a seawhip file", f.name)
	} else if string(magic[:]) != "PK" {
		return nil, nil, fmt.Errorf("%s is not a seawhip file: models and checkpoints are .npz archives", f.name)
	}
	z, err := zip.NewReader(r, size)
	if err != nil {
		return nil, nil, f.Damaged("it is truncated, or its zip directory is unreadable")
	}
	i := slices.IndexFunc(z.File, func(member *zip.File) bool { return member.Name == manifestName })
	if i < 0 {
		return nil, nil, fmt.Errorf("%s is not a seawhip file: it has no %s", f.name, manifestName)
	}
	if claimed := z.File[i].UncompressedSize64; claimed > maxManifestBytes {
		return nil, nil, f.Damaged("its manifest claims %d MiB, and the limit is %d MiB", claimed>>20, maxManifestBytes>>20)
	}
	var head envelope[json.RawMessage]
	if err := readJSON(z.File[i], &head); err != nil {
		return nil, nil, f.Damaged("its manifest: %w", err)
	}
	if head.Format != formatName {
		return nil, nil, fmt.Errorf("%s is not a seawhip file: its %s is another program's", f.name, manifestName)
	}
	if head.Name == "" || head.Version < 1 {
		return nil, nil, f.Damaged("its manifest has no kind or no version")
	}
	f.Kind = head.Kind
	return z, head.Content, nil
}

func readJSON(member *zip.File, head *envelope[json.RawMessage]) error {
	r, err := member.Open()
	if err != nil {
		return err
	}
	text, err := io.ReadAll(r)
	if err := errors.Join(err, r.Close()); err != nil {
		return err
	}
	return json.Unmarshal(text, head)
}

func (f *File) checkKind(kinds []Kind) error {
	var wanted []string
	for _, kind := range kinds {
		switch {
		case kind.Name != f.Kind.Name:
			wanted = append(wanted, fmt.Sprintf("%q", kind.Name))
		case f.Kind.Version > kind.Version:
			return fmt.Errorf("%s was written by a newer seawhip (%s format version %d; this one reads up to %d): please upgrade",
				f.name, kind.Name, f.Kind.Version, kind.Version)
		default:
			return nil
		}
	}
	return fmt.Errorf("%s is a seawhip file of the kind %.40q, not %s", f.name, f.Kind.Name, strings.Join(wanted, " or "))
}

func (f *File) readArrays(z *zip.Reader) error {
	members := slices.DeleteFunc(slices.Clone(z.File), func(member *zip.File) bool { return !strings.HasSuffix(member.Name, arraySuffix) })
	room := uint64(maxArrayBytes)
	for _, member := range members {
		if member.UncompressedSize64 > room {
			return f.Damaged("its arrays claim more than the limit of %d MiB", maxArrayBytes>>20)
		}
		room -= member.UncompressedSize64
	}
	for _, member := range members {
		name := strings.TrimSuffix(member.Name, arraySuffix)
		x, err := readArray(member)
		if err != nil {
			return f.Damaged("array %q: %w", name, err)
		}
		f.arrays[name] = x
	}
	return nil
}

func readArray(member *zip.File) (array, error) {
	r, err := member.Open()
	if err != nil {
		return array{}, err
	}
	defer r.Close() //nolint:errcheck // only read
	h, err := npy.ReadHeader(r)
	if err != nil {
		return array{}, err
	}
	x := array{shape: h.Shape, isInt: h.Type == npy.Int64}
	switch {
	case uint64(h.Len()*h.Size()) > member.UncompressedSize64:
		err = fmt.Errorf("it claims the shape %s but holds %d bytes", npy.Tuple(h.Shape), member.UncompressedSize64)
	case h.Fortran || !x.isInt && h.Type != npy.Float64:
		err = errors.New("it is not a row-major array of float64 or int64")
	case x.isInt:
		x.ints, err = npy.Read[int](r, h)
	default:
		x.floats, err = npy.Read[float64](r, h)
	}
	return x, err
}

// Damaged returns an error that names the file, for content that makes no sense.
func (f *File) Damaged(format string, args ...any) error {
	return fmt.Errorf("%s is damaged: %w", f.name, fmt.Errorf(format, args...))
}

// Names returns the arrays' names, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.arrays)) }

// Has reports whether there is an array of that name.
func (f *File) Has(name string) bool {
	_, ok := f.arrays[name]
	return ok
}

// Shape returns an array's shape, or nil if there is no such array.
func (f *File) Shape(name string) []int { return slices.Clone(f.arrays[name].shape) }

// Floats returns an array, not a copy. If a shape is given the array must have it; −1 matches any length.
func (f *File) Floats(name string, shape ...int) ([]float64, error) {
	x, err := f.find(name, false, shape)
	return x.floats, err
}

// Ints is Floats for integers.
func (f *File) Ints(name string, shape ...int) ([]int, error) {
	x, err := f.find(name, true, shape)
	return x.ints, err
}

// Group returns the arrays whose names start with the prefix, by the rest of their names. All must be floats.
func (f *File) Group(prefix string) (map[string][]float64, error) {
	group := map[string][]float64{}
	for _, name := range f.Names() {
		if key, ok := strings.CutPrefix(name, prefix); ok {
			var err error
			if group[key], err = f.Floats(name); err != nil {
				return nil, err
			}
		}
	}
	return group, nil
}

func (f *File) find(name string, isInt bool, shape []int) (array, error) {
	x, ok := f.arrays[name]
	switch {
	case !ok:
		return array{}, f.Damaged("it has no array %q", name)
	case x.isInt != isInt:
		return array{}, f.Damaged("array %q has the wrong type of element", name)
	case len(shape) > 0 && !slices.EqualFunc(shape, x.shape, func(want, have int) bool { return want == -1 || want == have }):
		return array{}, f.Damaged("array %q has the shape %s, not %s", name, npy.Tuple(x.shape), npy.Tuple(shape))
	}
	return x, nil
}
