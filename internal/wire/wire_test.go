package wire

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

type tree struct {
	name        string
	left, right *tree
	values      []float64
	none, empty []int
	byName      map[string][2]int8
	set         map[int]struct{}
	err         error
}

func TestTheCopyIsExact(t *testing.T) {
	leaf := &tree{name: "é", values: []float64{math.Copysign(0, -1), math.Inf(1)}, empty: []int{}, none: nil, err: nil}
	root := tree{left: leaf, right: leaf, byName: map[string][2]int8{"a": {1, -2}, "": {}}, set: map[int]struct{}{3: {}}}
	leaf.left = leaf
	data, err := Encode(root)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Decode[tree](data)
	if err != nil || !reflect.DeepEqual(got, root) || got.left != got.right || got.left.left != got.left || !math.Signbit(got.left.values[0]) {
		t.Errorf("got %+v, %v", got, err)
	}
	for n := range data {
		if _, err := Decode[tree](data[:n]); err == nil {
			t.Errorf("the first %d of %d bytes were accepted", n, len(data))
		}
	}
}

func TestWhatCannotBeSentIsNamed(t *testing.T) {
	_, err := Encode(struct{ inner struct{ call func() } }{struct{ call func() }{func() {}}})
	if err == nil || !strings.Contains(err.Error(), "inner: call: it holds a func()") {
		t.Error(err)
	}
}
