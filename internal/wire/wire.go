// Package wire copies a value from one process to another that runs the same program on the same kind of processor.
//
// The copy is exact, where gob's and JSON's are not: it has the unexported fields, every float's bits, nil apart
// from empty, and one target for pointers that had one. Slices that overlapped no longer do.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

// Encode refuses a value that holds a function, a channel or an interface, unless that is nil.
func Encode[T any](value T) ([]byte, error) {
	e := encoder{seen: map[target]int{}}
	if err := e.value(reflect.ValueOf(&value).Elem()); err != nil {
		return nil, fmt.Errorf("a %v cannot be sent to another rank: %w", reflect.TypeFor[T](), err)
	}
	return e.data, nil
}

// Decode reads what [Encode] wrote for the same type.
func Decode[T any](data []byte) (value T, err error) {
	d := decoder{data: data}
	if d.value(reflect.ValueOf(&value).Elem()); d.damaged || len(d.data) > 0 {
		return value, errors.New("another rank sent something other than a " + reflect.TypeFor[T]().String())
	}
	return value, nil
}

// A scalar is copied as its memory.
func scalar(t reflect.Type) bool { return t.Kind() <= reflect.Complex128 }

func memory(at unsafe.Pointer, t reflect.Type, n int) []byte {
	return unsafe.Slice((*byte)(at), n*int(t.Size()))
}

// field returns a field of an addressable struct, exported or not.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

// A target is what a pointer points to. A struct and its first field differ only in type.
type target struct {
	at unsafe.Pointer
	of reflect.Type
}

type encoder struct {
	data []byte
	seen map[target]int // numbered from 1
}

func (e *encoder) number(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

func (e *encoder) value(v reflect.Value) (err error) {
	switch t := v.Type(); {
	case scalar(t):
		e.data = append(e.data, memory(v.Addr().UnsafePointer(), t, 1)...)
	case t.Kind() == reflect.String:
		e.number(v.Len())
		e.data = append(e.data, v.String()...)
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			if err := e.value(field(v, i)); err != nil {
				return fmt.Errorf("%s: %w", t.Field(i).Name, err)
			}
		}
	case t.Kind() == reflect.Array:
		return e.elements(v.Slice(0, v.Len()))
	case v.IsNil():
		e.number(0)
	case t.Kind() == reflect.Slice:
		e.number(v.Len() + 1)
		return e.elements(v)
	case t.Kind() == reflect.Map:
		e.number(v.Len() + 1)
		key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		for entry := v.MapRange(); err == nil && entry.Next(); {
			key.SetIterKey(entry)
			element.SetIterValue(entry)
			err = errors.Join(e.value(key), e.value(element))
		}
	case t.Kind() == reflect.Pointer:
		to := target{v.UnsafePointer(), t}
		if n, seen := e.seen[to]; seen {
			e.number(n)
			return nil
		}
		e.seen[to] = len(e.seen) + 1
		e.number(len(e.seen))
		return e.value(v.Elem())
	default:
		return fmt.Errorf("it holds a %v, which is not plain data", t)
	}
	return err
}

func (e *encoder) elements(slice reflect.Value) (err error) {
	if t := slice.Type().Elem(); scalar(t) {
		e.data = append(e.data, memory(slice.UnsafePointer(), t, slice.Len())...)
		return nil
	}
	for i := 0; i < slice.Len() && err == nil; i++ {
		err = e.value(slice.Index(i))
	}
	return err
}

type decoder struct {
	data    []byte
	seen    []reflect.Value
	damaged bool
}

func (d *decoder) take(n int) (taken []byte) {
	if d.damaged = d.damaged || n > len(d.data); !d.damaged {
		taken, d.data = d.data[:n], d.data[n:]
	}
	return taken
}

func (d *decoder) number(most int) int {
	n, width := binary.Uvarint(d.data)
	if d.damaged = d.damaged || width <= 0 || n > uint64(most); d.damaged {
		return 0
	}
	d.data = d.data[width:]
	return int(n)
}

// length returns that of a slice or a map, or −1 for nil. An element that has any size takes at least a byte.
func (d *decoder) length(element reflect.Type) int {
	if element.Size() == 0 {
		return d.number(1<<31-1) - 1
	}
	return d.number(len(d.data)) - 1
}

// value fills in a zero value.
func (d *decoder) value(v reflect.Value) {
	switch t := v.Type(); {
	case scalar(t):
		copy(memory(v.Addr().UnsafePointer(), t, 1), d.take(int(t.Size())))
	case t.Kind() == reflect.String:
		v.SetString(string(d.take(d.number(len(d.data)))))
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			d.value(field(v, i))
		}
	case t.Kind() == reflect.Array:
		d.elements(v.Slice(0, v.Len()))
	case t.Kind() == reflect.Slice:
		if n := d.length(t.Elem()); n >= 0 {
			v.Set(reflect.MakeSlice(t, n, n))
			d.elements(v)
		}
	case t.Kind() == reflect.Map:
		d.entries(v, d.length(t.Key()))
	case t.Kind() == reflect.Pointer:
		d.pointer(v, d.number(len(d.seen)+1))
	default:
		d.number(0)
	}
}

func (d *decoder) elements(slice reflect.Value) {
	if t := slice.Type().Elem(); scalar(t) {
		copy(memory(slice.UnsafePointer(), t, slice.Len()), d.take(slice.Len()*int(t.Size())))
		return
	}
	for i := range slice.Len() {
		d.value(slice.Index(i))
	}
}

func (d *decoder) entries(v reflect.Value, n int) {
	if n >= 0 {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for range n {
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		d.value(key)
		d.value(element)
		v.SetMapIndex(key, element)
	}
}

func (d *decoder) pointer(v reflect.Value, n int) {
	switch {
	case n == 0:
	case n > len(d.seen):
		v.Set(reflect.New(v.Type().Elem()))
		d.seen = append(d.seen, v)
		d.value(v.Elem())
	case d.seen[n-1].Type() == v.Type():
		v.Set(d.seen[n-1])
	default:
		d.damaged = true
	}
}
