// Package matrix guards the places where users' gonum matrices come in.
package matrix

import (
	"reflect"

	"gonum.org/v1/gonum/mat"
)

// IsNil reports whether m is nil, a nil pointer of any type, or a wrapper of one, such as its transpose.
func IsNil(m mat.Matrix) (isNil bool) {
	if v := reflect.ValueOf(m); m == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return true
	}
	// Wrappers are of any type, and show what they hold only when it is used.
	defer func() { isNil = recover() != nil }()
	m.Dims()
	return false
}

// Dims returns the shape of a matrix, or zeros if it is nil.
func Dims(m mat.Matrix) (rows, columns int) {
	if IsNil(m) {
		return 0, 0
	}
	return m.Dims()
}
