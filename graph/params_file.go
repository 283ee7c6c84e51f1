package graph

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/internal/npy"
)

// Version 1 has only lower bounds and intervals, and is written when those suffice.
var paramsKind = archive.Kind{Name: "params", Version: 2}

// The arrays of a parameter file are named by one of these and the parameter's name.
const (
	rawPrefix   = "raw/"
	valuePrefix = "value/" // for other programs; Load ignores it
)

type paramsManifest struct {
	Params map[string]savedParam `json:"params"`
}

type savedParam struct {
	Shape []int     `json:"shape"`
	Low   *float64  `json:"low,omitempty"`
	High  *float64  `json:"high,omitempty"`
	Joint jointKind `json:"constraint,omitempty"`
}

func (s savedParam) constraint() Constraint {
	switch {
	case s.Low != nil && s.High != nil:
		return Interval(*s.Low, *s.High)
	case s.Low != nil:
		return LowerBound(*s.Low)
	case s.High != nil:
		return UpperBound(*s.High)
	}
	return Constraint{joint: s.Joint}
}

// distinct returns each parameter once, or an error if their names do not tell them apart.
func (ps Params) distinct() (Params, error) {
	var list Params
	byName := map[string]*Param{}
	for i, p := range ps {
		switch {
		case p == nil:
			return nil, fmt.Errorf("parameter %d of the list is nil", i)
		case p.err != nil:
			return nil, p.err
		case byName[p.Name()] == nil:
			list, byName[p.Name()] = append(list, p), p
		case byName[p.Name()] != p:
			return nil, fmt.Errorf("two parameters are named %q", p.Name())
		}
	}
	return list, nil
}

// Save writes the parameters to an .npz file, atomically.
func (ps Params) Save(path string) error {
	list, err := ps.distinct()
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	manifest := paramsManifest{Params: map[string]savedParam{}}
	kind := archive.Kind{Name: paramsKind.Name, Version: 1}
	var arrays archive.Arrays
	for _, p := range list {
		if !kernel.AllFinite(p.raw.Values) {
			return fmt.Errorf("cannot write %s: parameter %q is not finite", path, p.Name())
		}
		saved := savedParam{Shape: append([]int{}, p.valueShape.Dims...), Joint: p.constraint.joint}
		if p.constraint.below {
			saved.Low = &p.constraint.low
		}
		if p.constraint.above {
			saved.High = &p.constraint.high
		}
		if saved.Joint != "" || saved.High != nil && saved.Low == nil {
			kind = paramsKind
		}
		manifest.Params[p.Name()] = saved
		arrays.PutFloats(rawPrefix+p.Name(), p.raw.Values, p.shape.Dims...)
		arrays.PutFloats(valuePrefix+p.Name(), p.Value().data, saved.Shape...)
	}
	return archive.Save(path, kind, manifest, &arrays)
}

// Load sets each parameter to the exact value that Save wrote under its name.
// The shape and the constraint must be the same; the file may hold further
// parameters, and what is frozen stays so. On an error Load changes nothing.
func (ps Params) Load(path string) error {
	list, err := ps.distinct()
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	manifest, file, err := archive.Load[paramsManifest](path, paramsKind)
	if err != nil {
		return err
	}
	raws := make([][]float64, len(list))
	for i, p := range list {
		saved, ok := manifest.Params[p.Name()]
		switch {
		case !ok:
			return fmt.Errorf("%s has no parameter %q", path, p.Name())
		case !slices.Equal(saved.Shape, p.valueShape.Dims):
			return fmt.Errorf("%s: parameter %q has shape %s in the file, and %s here", path, p.Name(), npy.Tuple(saved.Shape), npy.Tuple(p.valueShape.Dims))
		case saved.constraint() != p.constraint:
			return fmt.Errorf("%s: parameter %q has the constraint %q in the file, and %q here", path, p.Name(), saved.constraint(), p.constraint)
		}
		if raws[i], err = file.Floats(rawPrefix+p.Name(), p.shape.Dims...); err != nil {
			return err
		}
		if len(raws[i]) != len(p.raw.Values) || !kernel.AllFinite(raws[i]) {
			return file.Damaged("parameter %q is not %d finite numbers", p.Name(), len(p.raw.Values))
		}
	}
	for i, p := range list {
		copy(p.raw.Values, raws[i])
	}
	return nil
}
