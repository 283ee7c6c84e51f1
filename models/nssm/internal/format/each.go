package format

import (
	"fmt"
	"reflect"

	"github.com/seawhip/seawhip/internal/archive"
)

func partPrefix(i int) string { return fmt.Sprintf("each/%d/", i) }

func (m Model) packEach(arrays *archive.Arrays) (content Manifest) {
	for i, part := range m.Each {
		content.Each = append(content.Each, part.pack(arrays, partPrefix(i)))
	}
	return content
}

func (content Manifest) unpackEach(file *archive.File) (m Model, err error) {
	for i, packed := range content.Each {
		part, err := packed.unpack(file, partPrefix(i))
		if err != nil {
			return m, err
		}
		if m.Each = append(m.Each, part); !part.goesWith(m.Each[0]) {
			return m, file.Damaged("model %d is not one of a single sequence, with the columns of the others", i+1)
		}
	}
	return m, nil
}

func (m Model) goesWith(other Model) bool {
	a, b := m.Memory, other.Memory
	return len(a.Tails.Lengths) == 1 && a.Tails.X.Cols == b.Tails.X.Cols && a.Tails.U.Cols == b.Tails.U.Cols &&
		reflect.DeepEqual(a.Schema.WithoutEnds(), b.Schema.WithoutEnds()) && (a.Schema == nil || len(a.Schema.Ends) == len(b.Schema.Ends))
}
