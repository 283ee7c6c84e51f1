package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/limit"
	"github.com/seawhip/seawhip/internal/npy"
)

const arraySequenceName = "sequence"

func readNPY(r io.Reader, from *origin) (*Table, error) {
	t, err := readArray(r, from)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from.label(), err)
	}
	from.nameless = true
	return t, nil
}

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

func readArray(r io.Reader, from *origin) (*Table, error) {
	h, err := npy.ReadHeader(r)
	if err != nil {
		return nil, err
	}
	sequences, steps, channels, err := tableShape(h.Shape)
	if err != nil {
		return nil, err
	}
	values, err := npy.Read[float64](r, h)
	if err != nil {
		return nil, err
	}
	if h.Fortran {
		values = rowMajor(values, sequences, steps, channels)
	}
	t, n := &Table{origin: from}, sequences*steps
	var columns []*Column
	if len(h.Shape) == 3 {
		var keys textBuilder
		for row := range n {
			keys.add(strconv.Itoa(row / steps))
		}
		t.sequence = arraySequenceName
		columns = append(columns, &Column{name: arraySequenceName, unnamed: true, store: keys.finish(from)})
	}
	for j := range channels {
		columns = append(columns, &Column{name: defaultName(j), store: &store{origin: from, n: n, numbers: values[j:], stride: channels}})
	}
	return t, t.setColumns(columns)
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

func readNPZ(r io.Reader, from *origin) (*Table, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit.TableBytes))
	if err != nil {
		return nil, limit.CannotRead(from.label(), err)
	}
	t, err := readZip(data, from)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from.label(), err)
	}
	return t, nil
}

func readZip(data []byte, from *origin) (*Table, error) {
	if err := limit.Check(0, 0, int64(len(data))); err != nil {
		return nil, err
	}
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("the archive is truncated or damaged")
	}
	var members []*zip.File
	var names []string
	for _, member := range z.File {
		name, isArray := strings.CutSuffix(member.Name, ".npy")
		switch {
		case isArray:
			members, names = append(members, member), append(names, name)
		case name == "manifest.json":
			return nil, errors.New("this is a saved model, not a table of data")
		case name == "xl/workbook.xml" || name == "content.xml":
			return nil, errors.New("this is a spreadsheet workbook; save the sheet as CSV")
		}
	}
	chosen := slices.Index(names, from.options.Array)
	switch {
	case len(members) == 0:
		return nil, errors.New("this zip archive holds no NumPy array; unpack it first")
	case chosen < 0 && from.options.Array != "":
		return nil, fmt.Errorf("there is no array %s; %s", cell.Quote(from.options.Array), suggest(from.options.Array, names, "arrays"))
	case chosen < 0 && len(members) > 1:
		return joinArrays(members, names, from)
	}
	from.nameless = true
	return readMember(members[max(chosen, 0)], from)
}

func readMember(member *zip.File, from *origin) (*Table, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // only read
	return readArray(r, from)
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
func joinArrays(members []*zip.File, names []string, from *origin) (*Table, error) {
	if ok, err := areColumns(members); err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("there are several arrays, so choose one with %s: %s", arrayHint, suggest("", names, "arrays"))
	}
	var columns []*Column
	for i, member := range members {
		part, err := readMember(member, from)
		if err != nil {
			return nil, fmt.Errorf("array %s: %w", cell.Quote(names[i]), err)
		}
		for j, c := range part.columns {
			name := names[i]
			if len(part.columns) > 1 {
				name += strconv.Itoa(j + 1)
			}
			columns = append(columns, &Column{name: name, store: c.store})
		}
	}
	return New(columns...)
}
