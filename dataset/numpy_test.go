package dataset

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"
)

// npyFile lays out an array by hand, so that it can have any header.
func npyFile[T any](elementType, fortran, shape string, values ...T) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", elementType, fortran, shape)
	file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	var order binary.ByteOrder = binary.LittleEndian
	if strings.Contains(elementType, ">") {
		order = binary.BigEndian
	}
	file, _ = binary.Append(file, order, values)
	return string(file)
}

func zipFile(namesAndContents ...string) string {
	var b strings.Builder
	z := zip.NewWriter(&b)
	for i := 0; i < len(namesAndContents); i += 2 {
		w, _ := z.Create(namesAndContents[i])
		_, _ = io.WriteString(w, namesAndContents[i+1])
	}
	_ = z.Close()
	return b.String()
}

var (
	matrixNPY = npyFile[float64]("'<f8'", "False", "(3, 2)", 1, 2, 3, 4, 5, 6)
	vectorNPY = npyFile[int64]("'<i8'", "False", "(3,)", 7, 8, 9)
)

func TestNumPyLayouts(t *testing.T) {
	var library strings.Builder
	if err := npy.Write(&library, mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6})); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{
		matrixNPY, library.String(), gzipped(matrixNPY), zipFile("arr_0.npy", matrixNPY),
		npyFile[float32]("'>f4'", "True", "(3, 2)", 1, 3, 5, 2, 4, 6),
		npyFile[uint16]("'<f2'", "False", "(3, 2)", 0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600),
		npyFile[int16]("'>i2'", "False", "(3L, 2L)", 1, 2, 3, 4, 5, 6),
		npyFile[uint8]("'|u1'", "False", "(3,2)", 1, 2, 3, 4, 5, 6),
	} {
		got, err := content(file, nil)
		wantText(t, fmt.Sprint(got, err), "x1[1 3 5] x2[2 4 6]<nil>")
	}
}

func TestThreeAxesAreSequences(t *testing.T) {
	for _, file := range []string{
		npyFile[int32]("'<i4'", "False", "(2, 3, 2)", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -11),
		npyFile[int32]("'<i4'", "True", "(2, 3, 2)", 0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, -11),
	} {
		got, err := content(file, nil)
		wantText(t, fmt.Sprint(got, err), "x1[0 2 4 6 8 10] x2[1 3 5 7 9 -11]<nil>")
		wantText(t, shape(mustSplit(t, file, Layout{})), "0[0 1 2][0 1 2] 1[3 4 5][0 1 2]")
	}
}

func TestArraysOfAnArchive(t *testing.T) {
	file := zipFile("X.npy", matrixNPY, "y.npy", vectorNPY)
	got, err := content(file, nil)
	wantText(t, fmt.Sprint(got, err), "x1[1 3 5] x2[2 4 6] y[7 8 9]<nil>")
	got, err = content(file, &Options{Array: "y"})
	wantText(t, fmt.Sprint(got, err), "x1[7 8 9]<nil>")
	_, err = content(file, &Options{Array: "z"})
	wantError(t, err, `no array "z"`, `"X", "y"`)
}

var faultyArrays = map[string]string{
	"cut short":              matrixNPY[:len(matrixNPY)-1],
	"more data":              matrixNPY + "x",
	"header is damaged":      matrixNPY[:30],
	"the array is cut short": npyFile[float64]("'<f8'", "False", "(40000000, 10)", 1),
	"more rows than":         npyFile[float64]("'<f8'", "False", "(1000000000000, 2)"),
	"larger than the limit":  npyFile[float64]("'<f8'", "False", "(40000000, 1000)"),
	"impossible shape":       npyFile[float64]("'<f8'", "False", "(4294967296, 4294967296)"),
	"no data":                npyFile[float64]("'<f8'", "False", "(0, 2)"),
	"(1, 1, 1, 1)":           npyFile[float64]("'<f8'", "False", "(1, 1, 1, 1)", 1),
	`type "|O"`:              npyFile[uint8]("'|O'", "False", "(1,)", 1),
	"records":                npyFile[float64]("[('a', '<f8')]", "False", "(1,)", 1),
	`row 2, column "x1"`:     npyFile[uint16]("'<f2'", "False", "(2,)", 0, 0x7c00),
	"Options.Array":          zipFile("train.npy", matrixNPY, "test.npy", matrixNPY),
	"saved model":            zipFile("manifest.json", "{}", "w.npy", matrixNPY),
	"workbook":               zipFile("xl/workbook.xml", ""),
	"archive is empty":       zipFile(),
}

func TestFaultyArrays(t *testing.T) {
	for want, file := range faultyArrays {
		_, err := content(file, nil)
		wantError(t, err, "f.csv", want)
	}
}
