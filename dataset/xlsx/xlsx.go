// Package xlsx lets package dataset read Excel workbooks. Import it for that effect:
//
//	import _ "github.com/seawhip/seawhip/dataset/xlsx"
//
// A sheet is read by the rules for a text table, and its rows count as lines. Numbers
// keep all their digits, however they are shown, and dates become ISO 8601. A formula
// has the value that was saved with it.
package xlsx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/seawhip/seawhip/dataset/internal/cell"
	"github.com/seawhip/seawhip/dataset/internal/format"
	"github.com/seawhip/seawhip/dataset/internal/limit"
)

func init() { format.ReadWorkbook = read }

func read(file *io.SectionReader, name string, decimal rune) (sheet *format.Sheet, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			sheet, err = nil, fmt.Errorf("the workbook is damaged (%v)", fault)
		}
	}()
	book, err := excelize.OpenReader(io.NewSectionReader(file, 0, file.Size()), excelize.Options{UnzipSizeLimit: limit.TableBytes})
	if err != nil {
		return nil, fmt.Errorf("the workbook cannot be read: %w", err)
	}
	defer book.Close() //nolint:errcheck // only read
	if sheet, err = choose(book, name); err != nil {
		return nil, err
	}
	if sheet.Rows, err = readCells(book, sheet.Name, excelize.TotalRows); err != nil {
		return nil, err
	}
	if err := spellDates(book, sheet); err != nil {
		return nil, err
	}
	for _, cells := range sheet.Rows {
		for j, text := range cells {
			if _, isNumber := cell.ParseNumber(text, '.'); decimal == ',' && isNumber && !strings.Contains(text, ",") {
				cells[j] = strings.Replace(text, ".", ",", 1)
			}
		}
	}
	return sheet, nil
}

// choose finds a sheet by its name or its number. With neither, it takes the first that is visible and
// starts with a tenth as many numbers as any other, and so passes over a cover or a list of contents.
func choose(book *excelize.File, name string) (*format.Sheet, error) {
	names := book.GetSheetList()
	if name != "" {
		i := slices.IndexFunc(names, func(other string) bool { return cell.Fold(other) == cell.Fold(name) })
		if number, err := strconv.Atoi(name); i < 0 && err == nil && number <= len(names) {
			i = number - 1
		}
		if i < 0 {
			return nil, fmt.Errorf("there is no sheet %s; %s", cell.Quote(name), cell.Suggest(name, names, "sheets"))
		}
		return &format.Sheet{Name: names[i]}, nil
	}
	const sampledRows, share = 200, 10
	var filled []string
	var numbers []int
	for _, name := range names {
		rows, err := readCells(book, name, sampledRows)
		cells := slices.Concat(rows...)
		if visible, _ := book.GetSheetVisible(name); err == nil && visible && len(cells) > 0 {
			filled = append(filled, name)
			numbers = append(numbers, len(slices.DeleteFunc(cells, func(text string) bool { return !cell.IsNumber(text) })))
		}
	}
	if filled == nil {
		return nil, errors.New("the workbook is empty")
	}
	i := slices.IndexFunc(numbers, func(n int) bool { return share*n >= slices.Max(numbers) })
	return &format.Sheet{Name: filled[i], Others: slices.Concat(filled[:i], filled[i+1:])}, nil
}

// readCells returns a sheet's first rows as they are stored, in which a date is a number.
func readCells(book *excelize.File, sheet string, most int) (rows [][]string, err error) {
	const bytesPerCell = 16
	width, filled, size := 0, 0, int64(0)
	err = eachRow(book, sheet, most, excelize.Options{RawCellValue: true}, func(cells []string) error {
		for j, text := range cells {
			cells[j], size = strings.TrimSpace(text), size+int64(len(text))
		}
		rows, width = append(rows, cells), max(width, len(cells))
		if len(cells) > 0 {
			filled = len(rows)
		}
		return limit.Check(0, 0, size+bytesPerCell*int64(width)*int64(filled))
	})
	return rows[:filled], err
}

func eachRow(book *excelize.File, sheet string, most int, options excelize.Options, take func(cells []string) error) error {
	rows, err := book.Rows(sheet)
	for n := 0; err == nil && n < most && rows.Next(); n++ {
		var cells []string
		if cells, err = rows.Columns(options); err == nil {
			err = take(cells)
		}
	}
	if rows != nil {
		err = cmp.Or(err, rows.Error(), rows.Close())
	}
	if err != nil {
		return fmt.Errorf("sheet %s: %w", cell.Quote(sheet), err)
	}
	return nil
}
