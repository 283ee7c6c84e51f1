package nssm

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/kernel"
)

// Kind is the kind that a saved model or checkpoint states in its manifest.
const Kind = "nssm"

var modelKind = archive.Kind{Name: Kind, Version: 1}

// manifest is the JSON part of a saved model. docs/nssm.md describes it.
type manifest struct {
	Columns *columns         `json:"columns,omitempty"`
	Summary summary          `json:"summary"`
	Fits    []memberManifest `json:"fits"`
}

type memberManifest struct {
	Architecture architecture `json:"architecture"`
	Tuning       tuning       `json:"tuning"`
}

// Save writes the model to a file, which is replaced atomically. A loaded
// model gives the same bits as this one.
func (m *Model) Save(path string) error {
	if len(m.members) == 0 {
		return fmt.Errorf("cannot save %s: the model is empty", path)
	}
	content, arrays := m.pack()
	return archive.Save(path, modelKind, content, arrays)
}

// Load reads a saved model. A checkpoint opens as its best model so far.
func Load(path string) (*Model, error) {
	content, file, err := archive.Load[manifest](path, modelKind)
	if err != nil {
		return nil, err
	}
	return unpack(content, file)
}

func memberPrefix(i int) string { return fmt.Sprintf("fits/%d/", i) }

func (m *Model) pack() (manifest, *archive.Arrays) {
	content, arrays := manifest{Columns: m.columns, Summary: m.summary}, &archive.Arrays{}
	for i, fit := range m.members {
		content.Fits = append(content.Fits, memberManifest{fit.weights.architecture, fit.tuning})
		fit.weights.store(arrays, memberPrefix(i))
	}
	m.tails.store(arrays, "tails/")
	return content, arrays
}

func unpack(content manifest, file *archive.File) (*Model, error) {
	if len(content.Fits) == 0 {
		return nil, file.Damaged("it holds no fit")
	}
	m := &Model{columns: content.Columns, summary: content.Summary}
	for i, fit := range content.Fits {
		weights, err := loadPosterior(file, memberPrefix(i), fit.Architecture)
		if err != nil {
			return nil, err
		}
		m.members = append(m.members, &member{weights: weights, tuning: fit.Tuning})
	}
	var err error
	if m.tails, err = loadSeries(file, "tails/", m.Outputs(), m.Inputs()); err != nil {
		return nil, err
	}
	if err = m.prepare(); err == nil && m.columns != nil {
		err = m.columns.validate(m)
	}
	if err != nil {
		return nil, file.Damaged("%w", err)
	}
	return m, nil
}

func (s series) store(arrays *archive.Arrays, prefix string) {
	put := func(name string, m *mat.Dense) {
		if m != nil {
			rows, columns := m.Dims()
			arrays.PutFloats(prefix+name, mat.DenseCopyOf(m).RawMatrix().Data, rows, columns)
		}
	}
	put("outputs", s.outputs)
	put("inputs", s.inputs)
	arrays.PutInts(prefix+"lengths", s.lengths)
}

func loadSeries(file *archive.File, prefix string, outputs, inputs int) (series, error) {
	lengths, err := file.Ints(prefix+"lengths", -1)
	if err != nil {
		return series{}, err
	}
	steps := 0
	for _, length := range lengths {
		if length < 1 || length > maxTableCells {
			return series{}, file.Damaged("a sequence has %d steps", length)
		}
		steps += length
	}
	if steps == 0 || outputs < 1 {
		return series{}, file.Damaged("it has %d sequences of %d outputs", len(lengths), outputs)
	}
	values, err := file.Floats(prefix+"outputs", steps, outputs)
	if err != nil {
		return series{}, err
	}
	if slices.ContainsFunc(values, func(x float64) bool { return math.IsInf(x, 0) }) {
		return series{}, file.Damaged("array %q holds an infinity", prefix+"outputs")
	}
	s := series{outputs: mat.NewDense(steps, outputs, values), lengths: lengths}
	if inputs > 0 {
		if values, err = file.Floats(prefix+"inputs", steps, inputs); err != nil {
			return series{}, err
		}
		if !kernel.AllFinite(values) {
			return series{}, file.Damaged("array %q holds a value that is not finite", prefix+"inputs")
		}
		s.inputs = mat.NewDense(steps, inputs, values)
	}
	return s, nil
}
