// Package npy reads and writes NumPy's .npy format, for arrays of numbers.
//
// It exists because files come from users: a damaged header is an error and
// not a panic, and memory follows the bytes that arrive, not the shape claimed.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

// The element types that Write produces.
const (
	Float64 = "<f8"
	Int64   = "<i8"
)

const (
	maxHeaderBytes = 1 << 16
	blockElements  = 1 << 13
)

var (
	errHeader    = errors.New("the NumPy header is damaged")
	errTruncated = errors.New("the array is cut short")

	typeField  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	numberType = regexp.MustCompile(`^[<>|=](f[248]|[iu][1248]|b1)$`)
)

// A Header describes the array that follows it.
type Header struct {
	Type    string // NumPy's byte order, kind and size, such as "<f8"
	Fortran bool   // the first axis varies fastest
	Shape   []int
}

// Len returns the number of elements.
func (h Header) Len() int {
	n := 1
	for _, length := range h.Shape {
		n *= length
	}
	return n
}

// Size returns the number of bytes in an element.
func (h Header) Size() int { return int(h.Type[2] - '0') }

// ReadHeader reads up to the first element. Len times Size does not overflow.
func ReadHeader(r io.Reader) (Header, error) {
	text, err := readHeaderText(r)
	if err != nil {
		return Header{}, err
	}
	kind, order, shape := typeField.FindStringSubmatch(text), orderField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if kind == nil || order == nil || shape == nil {
		return Header{}, errHeader
	}
	if kind[1] == "" {
		return Header{}, errors.New("the array holds records; save a plain array of floats or integers")
	}
	if !numberType.MatchString(kind[1]) {
		return Header{}, fmt.Errorf("the array has the type %.20q; save it as floats or integers", kind[1])
	}
	h := Header{Type: kind[1], Fortran: order[1] == "True", Shape: []int{}}
	room := math.MaxInt / 8
	for _, field := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		length, err := strconv.Atoi(field)
		if err != nil || length > room {
			return Header{}, fmt.Errorf("the array claims the impossible shape (%.60s)", shape[1])
		}
		room /= max(length, 1)
		h.Shape = append(h.Shape, length)
	}
	return h, nil
}

func readHeaderText(r io.Reader) (string, error) {
	var start [len(Magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:len(Magic)]) != Magic {
		return "", errHeader
	}
	var length [4]byte
	width := 4
	if start[len(Magic)] == 1 {
		width = 2
	}
	_, err := io.ReadFull(r, length[:width])
	n := binary.LittleEndian.Uint32(length[:])
	if err != nil || n > maxHeaderBytes {
		return "", errHeader
	}
	text := make([]byte, n)
	if _, err := io.ReadFull(r, text); err != nil {
		return "", errHeader
	}
	return string(text), nil
}

// Read returns the elements that follow a header, in the file's order. It
// reads r to its end, so that a checksum around it is verified.
func Read[T float64 | int](r io.Reader, h Header) ([]T, error) {
	n, size, decode := h.Len(), h.Size(), decoder[T](h.Type)
	values := make([]T, 0, min(n, blockElements))
	block := make([]byte, size*cap(values))
	for len(values) < n {
		count := min(n-len(values), blockElements)
		if _, err := io.ReadFull(r, block[:count*size]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errTruncated
		} else if err != nil {
			return nil, err
		}
		if len(values)+count > cap(values) {
			values = append(make([]T, 0, min(n, 8*cap(values))), values...)
		}
		for element := range slices.Chunk(block[:count*size], size) {
			values = append(values, decode(element))
		}
	}
	if extra, err := io.CopyN(io.Discard, r, 1); extra > 0 {
		return nil, errors.New("there is more data than the array's shape holds")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return values, nil
}

func decoder[T float64 | int](elementType string) func([]byte) T {
	var order binary.ByteOrder = binary.LittleEndian
	if elementType[0] == '>' {
		order = binary.BigEndian
	}
	return map[string]func([]byte) T{
		"f8": func(b []byte) T { return T(math.Float64frombits(order.Uint64(b))) },
		"f4": func(b []byte) T { return T(math.Float32frombits(order.Uint32(b))) },
		"f2": func(b []byte) T { return T(HalfFloat(order.Uint16(b))) },
		"i8": func(b []byte) T { return T(int64(order.Uint64(b))) },
		"i4": func(b []byte) T { return T(int32(order.Uint32(b))) },
		"i2": func(b []byte) T { return T(int16(order.Uint16(b))) },
		"i1": func(b []byte) T { return T(int8(b[0])) },
		"u8": func(b []byte) T { return T(order.Uint64(b)) },
		"u4": func(b []byte) T { return T(order.Uint32(b)) },
		"u2": func(b []byte) T { return T(order.Uint16(b)) },
		"u1": func(b []byte) T { return T(b[0]) },
		"b1": func(b []byte) T { return T(b[0]) },
	}[elementType[1:]]
}

// HalfFloat decodes IEEE 754 binary16.
func HalfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// Write writes a row-major array of Float64 or Int64.
func Write[T float64 | int](w io.Writer, values []T, shape []int) error {
	elementType, bits := Int64, func(v T) uint64 { return uint64(int64(v)) }
	if _, isFloat := any(values).([]float64); isFloat {
		elementType, bits = Float64, func(v T) uint64 { return math.Float64bits(float64(v)) }
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", elementType, Tuple(shape))
	text += strings.Repeat(" ", 63-(len(Magic)+4+len(text))%64) + "\n" // the data starts on a multiple of 64
	block := binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text)))
	if _, err := w.Write(append(block, text...)); err != nil {
		return err
	}
	for part := range slices.Chunk(values, blockElements) {
		block = block[:0]
		for _, v := range part {
			block = binary.LittleEndian.AppendUint64(block, bits(v))
		}
		if _, err := w.Write(block); err != nil {
			return err
		}
	}
	return nil
}

// Tuple spells a shape as Python does.
func Tuple(shape []int) string {
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		text += ","
	}
	return "(" + text + ")"
}
