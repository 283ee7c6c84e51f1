package dataset

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/format"
	"github.com/seawhip/seawhip/dataset/internal/limit"
	"github.com/seawhip/seawhip/dataset/internal/sniff"
)

func (s *source) readZip(file *io.SectionReader) (*Table, error) {
	archive, err := format.OpenArchive(file)
	switch {
	case err != nil:
		return nil, s.fault(err)
	case archive.IsWorkbook:
		return s.readWorkbook(file)
	case archive.Arrays != nil:
		return s.typed(format.ReadArrays(archive.Arrays, s.options.Array))
	case s.zipped:
		return nil, fmt.Errorf("%s is compressed twice; %s", s.label(), unpack)
	}
	member, others, err := archive.Table(s.sheet)
	if err == nil {
		err = limit.Check(0, 0, int64(min(member.UncompressedSize64, limit.TableBytes)))
	}
	if err != nil {
		return nil, s.fault(err)
	}
	r, err := member.Open()
	if err != nil {
		return nil, s.fault(err)
	}
	defer r.Close() //nolint:errcheck // only read
	if strings.EqualFold(path.Base(member.Name), path.Base(s.sheet)) {
		s.sheet = ""
	}
	s.name, s.zipped = fmt.Sprintf("%s (%s)", s.label(), path.Base(member.Name)), true
	t, err := s.read(r)
	if err == nil && len(others) > 0 {
		t.note(fmt.Sprintf("left out %s of the archive, such as %s; to read another, set Options.Sheet", cell.Plural(len(others), "other file"), cell.Quote(others[0])))
	}
	return t, err
}

func (s *source) readWorkbook(file *io.SectionReader) (*Table, error) {
	if format.ReadWorkbook == nil {
		return nil, s.fault(format.NotLinked("a workbook", "xlsx"))
	}
	sheet, err := format.ReadWorkbook(file, s.sheet, cmp.Or(s.options.Decimal, '.'))
	if err != nil {
		return nil, s.fault(err)
	}
	cells, err := sniff.Sheet(sheet.Rows, s.label(), s.parsed)
	var t *Table
	if err == nil {
		t, err = readRows(cells, s.origin)
	}
	if len(sheet.Others) == 0 {
		return t, err
	}
	choice := fmt.Sprintf("read the sheet %s; to read another, such as %s, set Options.Sheet", cell.Quote(sheet.Name), cell.Quote(sheet.Others[0]))
	if err != nil {
		return nil, fmt.Errorf("%w (%s)", err, choice)
	}
	t.note(choice)
	return t, nil
}

func (s *source) readParquet(file *io.SectionReader) (*Table, error) {
	if format.ReadParquet == nil {
		return nil, s.fault(format.NotLinked("Parquet", "parquet"))
	}
	return s.typed(format.ReadParquet(file))
}

// typed makes a table of a file that says what its columns are. Its rows count as lines.
func (s *source) typed(file *format.Table, err error) (*Table, error) {
	if err != nil {
		return nil, s.fault(err)
	}
	t := &Table{origin: s.origin, sequence: file.Sequence}
	s.nameless = file.Nameless
	t.note(file.Notes...)
	columns := make([]*Column, len(file.Columns))
	for j, c := range file.Columns {
		cells := &store{origin: s.origin, n: file.Rows, numbers: c.Numbers, stride: c.Stride}
		if c.Texts != nil {
			cells = textStore(c.Texts, s.origin)
		}
		columns[j] = &Column{name: c.Name, unnamed: c.Unnamed || placeholderName.MatchString(c.Name), store: cells}
	}
	t.setFileColumns(columns)
	if s.parsed.Skip == nil {
		return t, nil
	}
	var rows []int
	for row := range file.Rows {
		if !s.parsed.Skip.Has(row + 1) {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return nil, fmt.Errorf("%s is empty but for the rows in Options.Skip", s.label())
	}
	return t.Take(rows), nil
}
