package format

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
	"github.com/seawhip/seawhip/internal/npy"
)

// tableShape reads a shape as sequences × steps × channels.
func tableShape(shape []int) (sequences, steps, channels int, err error) {
	switch len(shape) {
	case 1:
		sequences, steps, channels = 1, shape[0], 1
	case 2:
		sequences, steps, channels = 1, shape[0], shape[1]
	case 3:
		sequences, steps, channels = shape[0], shape[1], shape[2]
	default:
		return 0, 0, 0, fmt.Errorf("the array has the shape %.60s; a table is rows × columns, or sequences × steps × channels", npy.Tuple(shape))
	}
	if slices.Contains(shape, 0) {
		return 0, 0, 0, fmt.Errorf("the array has the shape %s, and so no data", npy.Tuple(shape))
	}
	return sequences, steps, channels, limit.Check(sequences*steps, channels, 8*int64(sequences*steps*channels))
}

// ReadArray reads a NumPy .npy file.
func ReadArray(r io.Reader) (*Table, error) {
	h, err := npy.ReadHeader(r)
	if err != nil {
		return nil, err
	}
	sequences, steps, channels, err := tableShape(h.Shape)
	if err != nil {
		return nil, err
	}
	t := &Table{Rows: sequences * steps, Nameless: true}
	if len(h.Shape) == 3 {
		keys := new(cell.Texts)
		for row := range t.Rows {
			keys.Add(strconv.Itoa(row / steps))
		}
		t.Sequence = "sequence"
		t.Columns = append(t.Columns, Column{Name: t.Sequence, Unnamed: true, Texts: keys})
	}
	// Integers of 64 bits are read as they are, since identifiers above 2⁵³ need them all.
	isLong, isSigned := h.Type[1:] == "i8" || h.Type[1:] == "u8", h.Type[1] == 'i'
	if isLong {
		h.Type = h.Type[:1] + "f8"
	}
	values, err := npy.Read[float64](r, h)
	if err != nil {
		return nil, err
	}
	if h.Fortran {
		values = rowMajor(values, sequences, steps, channels)
	}
	for j := range channels {
		c := Column{Name: cell.DefaultName(j), Numbers: values[j:], Stride: channels}
		if isLong {
			c.decodeIntegers(t.Rows, isSigned)
		}
		t.Columns = append(t.Columns, c)
	}
	return t, nil
}

// decodeIntegers takes the bits of a column's numbers for integers. It becomes text if a float64 would round any.
func (c *Column) decodeIntegers(rows int, signed bool) {
	bits := func(row int) uint64 { return math.Float64bits(c.Numbers[row*c.Stride]) }
	for row := 0; row < rows && c.Texts == nil; row++ {
		if n := bits(row); n > MaxExact && (!signed || -n > MaxExact) {
			c.Texts = new(cell.Texts)
		}
	}
	for row := range rows {
		switch n := bits(row); {
		case c.Texts == nil:
			c.Numbers[row*c.Stride] = float64(int64(n))
		case signed:
			c.Texts.Add(strconv.FormatInt(int64(n), 10))
		default:
			c.Texts.Add(strconv.FormatUint(n, 10))
		}
	}
}

func rowMajor(fortran []float64, sequences, steps, channels int) []float64 {
	values := make([]float64, 0, len(fortran))
	for s := range sequences {
		for t := range steps {
			for c := range channels {
				values = append(values, fortran[s+sequences*(t+steps*c)])
			}
		}
	}
	return values
}

// ReadArrays reads the array of an .npz file that is asked for, its only one, or else all side by side.
func ReadArrays(members []*zip.File, array string) (*Table, error) {
	var names []string
	for _, member := range members {
		names = append(names, strings.TrimSuffix(member.Name, ".npy"))
	}
	chosen := slices.Index(names, array)
	switch {
	case chosen < 0 && array != "":
		return nil, fmt.Errorf("there is no array %s; %s", cell.Quote(array), cell.Suggest(array, names, "arrays"))
	case chosen < 0 && len(members) > 1:
		return joinArrays(members, names)
	}
	return readMember(members[max(chosen, 0)])
}

func readMember(member *zip.File) (*Table, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // only read
	return ReadArray(r)
}

// areColumns reports whether the arrays are vectors of one length, and at most
// one matrix of as many rows. Two matrices might be two data sets.
func areColumns(members []*zip.File) (bool, error) {
	var rows, width, matrices int
	for i, member := range members {
		r, err := member.Open()
		if err != nil {
			return false, err
		}
		h, headerErr := npy.ReadHeader(r)
		if err := r.Close(); err != nil {
			return false, err
		}
		matrices += len(h.Shape) - 1
		if headerErr != nil || h.Len() == 0 || len(h.Shape) == 0 || matrices > 1 || i > 0 && h.Shape[0] != rows {
			return false, nil //nolint:nilerr // an array that is not numbers is not a column
		}
		rows, width = h.Shape[0], width+h.Len()/h.Shape[0]
		if err := limit.Check(rows, width, 8*int64(rows)*int64(width)); err != nil {
			return false, err
		}
	}
	return true, nil
}

// joinArrays makes a column y of the vector y, and columns X1, X2… of the matrix X.
func joinArrays(members []*zip.File, names []string) (*Table, error) {
	if ok, err := areColumns(members); err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("there are several arrays, so choose one with Options.Array: %s", cell.Suggest("", names, "arrays"))
	}
	t := &Table{}
	for i, member := range members {
		part, err := readMember(member)
		if err != nil {
			return nil, fmt.Errorf("array %s: %w", cell.Quote(names[i]), err)
		}
		for j, c := range part.Columns {
			if c.Name = names[i]; len(part.Columns) > 1 {
				c.Name += strconv.Itoa(j + 1)
			}
			t.Rows, t.Columns = part.Rows, append(t.Columns, c)
		}
	}
	return t, nil
}
