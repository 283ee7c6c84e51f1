package op

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
)

// A key is equal for two applications of one operation to the same operands.
type key struct {
	prim Primitive // nil if the text stands for it
	text string
}

// keyOf prints a primitive, which is slow, only if it is of a rare kind that == cannot compare.
func keyOf(p Primitive, in []*Node) key {
	text := binary.AppendUvarint(make([]byte, 0, 64), uint64(len(in)))
	for _, n := range in {
		text = binary.AppendUvarint(text, uint64(n.ID))
	}
	switch q := p.(type) {
	case Arithmetic: // by its bits, as == confuses the two zeros, and fails for NaN
		text = binary.LittleEndian.AppendUint64(append(text, 'a', flag(q.Product), flag(q.Addend)), math.Float64bits(q.Alpha))
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(q.Beta))
	case Reshape:
		text = appendInts(append(text, 'r', flag(q.To.Rows)), q.To.Dims)
	case Broadcast:
		text = appendInts(append(text, 'b', flag(q.To.Rows)), q.To.Dims)
	case Transpose:
		text = appendInts(append(text, 't'), q.Order)
	default:
		if !IsForeign(p) && reflect.ValueOf(p).Comparable() {
			return key{p, string(text)}
		}
		return key{nil, fmt.Sprintf("%s%%%T%#v", string(text), p, p)}
	}
	return key{nil, string(text)}
}

func appendInts(text []byte, values []int) []byte {
	for _, v := range values {
		text = binary.AppendVarint(text, int64(v))
	}
	return text
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}
