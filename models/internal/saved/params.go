package saved

import (
	"github.com/seawhip/seawhip/graph"
	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/kernel"
)

// StoreParams adds each parameter under prefix and its own name. Scalars become vectors of one.
func StoreParams(arrays *archive.Arrays, prefix string, params graph.Params) {
	for _, param := range params {
		arrays.PutFloats(prefix+param.Name(), param.Value().Data(), param.Shape()...)
	}
}

// LoadParams sets parameters to what StoreParams wrote.
func LoadParams(file *archive.File, prefix string, params graph.Params) error {
	for _, param := range params {
		shape := param.Shape()
		stored := shape
		if len(shape) == 0 {
			stored = []int{1}
		}
		values, err := Finite(file, prefix+param.Name(), stored...)
		if err != nil {
			return err
		}
		if err := param.Set(graph.NewArray(values, shape...)); err != nil {
			return file.Damaged("%w", err)
		}
	}
	return nil
}

// Finite returns an array of a given shape that holds no NaN and no infinity.
func Finite(file *archive.File, name string, shape ...int) ([]float64, error) {
	values, err := file.Floats(name, shape...)
	if err == nil && !kernel.AllFinite(values) {
		return nil, file.Damaged("array %q holds a value that is not finite", name)
	}
	return values, err
}
