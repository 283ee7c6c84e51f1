package format

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seawhip/seawhip/dataset/internal/cell"
)

// An Archive is a zip file, by what it holds.
type Archive struct {
	IsWorkbook bool
	Arrays     []*zip.File
	files      []*zip.File
}

// OpenArchive reads the list of a zip file's members.
func OpenArchive(file *io.SectionReader) (*Archive, error) {
	z, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, errors.New("the archive is truncated or damaged")
	}
	a, hasManifest := &Archive{}, false
	for _, member := range z.File {
		switch name := member.Name; {
		case name == "xl/workbook.xml":
			a.IsWorkbook = true
		case name == "content.xml" || name == "xl/workbook.bin":
			return nil, errors.New("this kind of spreadsheet workbook cannot be read; save it as .xlsx or CSV")
		case name == "manifest.json":
			hasManifest = true
		case member.FileInfo().IsDir() || strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(path.Base(name), "."):
		case strings.HasSuffix(name, ".npy"):
			a.Arrays = append(a.Arrays, member)
		default:
			a.files = append(a.files, member)
		}
	}
	if hasManifest && (a.Arrays != nil || a.files == nil) {
		return nil, errors.New("this is a saved model, not a table of data")
	}
	return a, nil
}

var (
	aboutTheData = regexp.MustCompile(`(?i)read_?me|licen[cs]e|copyright|citation|meta_?dat|\.(names|md|pdf|html?|xml|json|docx?|rtf|png|jpe?g)$`)
	tableName    = regexp.MustCompile(`(?i)\.(csv|tsv|xlsx|parquet)(\.gz)?$`)
)

// Table returns the member of that name, or with no name the only one that can be a table, and the names of the others.
func (a *Archive) Table(name string) (member *zip.File, others []string, err error) {
	var names []string
	for _, f := range a.files {
		names = append(names, f.Name)
	}
	found := a.files
	keep := func(holds func(name string) bool) {
		if kept := slices.DeleteFunc(slices.Clone(found), func(f *zip.File) bool { return !holds(f.Name) }); len(kept) > 0 {
			found = kept
		}
	}
	keep(func(n string) bool { return n == name })
	keep(func(n string) bool { return strings.EqualFold(path.Base(n), name) })
	keep(func(n string) bool { return !aboutTheData.MatchString(path.Base(n)) })
	keep(tableName.MatchString)
	if len(found) == 0 {
		return nil, nil, errors.New("this zip archive is empty")
	}
	member = found[0]
	isNamed := member.Name == name || strings.EqualFold(path.Base(member.Name), name)
	switch isWorkbook := strings.EqualFold(path.Ext(member.Name), ".xlsx"); {
	case name != "" && !isNamed && (len(found) > 1 || !isWorkbook):
		return nil, nil, fmt.Errorf("this zip archive has no file %s; %s", cell.Quote(name), cell.Suggest(name, names, "files"))
	case len(found) > 1:
		return nil, nil, fmt.Errorf("this zip archive holds several tables, so choose one with Options.Sheet: %s", cell.Suggest("", names, "files"))
	case isNamed:
		return member, nil, nil
	}
	return member, slices.DeleteFunc(names, func(n string) bool { return n == member.Name }), nil
}
