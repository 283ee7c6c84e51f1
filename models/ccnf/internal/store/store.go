// Package store writes and reads the arrays of a CCNF's files.
package store

import (
	"cmp"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
)

// PutLinks stores each link as three indices into the texts that it returns, and a weight.
func PutLinks(arrays *archive.Arrays, prefix string, l *edges.LinkList) (texts []string) {
	index, ends, weights := map[string]int{}, []int{}, []float64{}
	for _, link := range l.Links {
		for _, text := range []string{link.From, link.To, link.Sequence} {
			if _, seen := index[text]; !seen {
				index[text], texts = len(texts), append(texts, text)
			}
			ends = append(ends, index[text])
		}
		weights = append(weights, link.Weight)
	}
	arrays.PutInts(prefix+"links", ends, len(weights), 3)
	arrays.PutFloats(prefix+"weights", weights)
	return texts
}

// Links reads what [PutLinks] stored.
func Links(file *archive.File, prefix string, texts []string) (*edges.LinkList, error) {
	weights, err := file.Floats(prefix+"weights", -1)
	if err != nil {
		return nil, err
	}
	ends, err := file.Ints(prefix+"links", len(weights), 3)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(ends, func(i int) bool { return i < 0 || i >= len(texts) }) {
		return nil, file.Damaged("%slinks names a node that is not listed", prefix)
	}
	links := make([]edges.Link, len(weights))
	for i, weight := range weights {
		links[i] = edges.Link{From: texts[ends[3*i]], To: texts[ends[3*i+1]], Weight: weight, Sequence: texts[ends[3*i+2]]}
	}
	return edges.NewLinkList(links), nil
}

// PutWeights stores those of the weights that there are.
func PutWeights(arrays *archive.Arrays, prefix string, w *field.Weights) {
	if gates := len(w.Bias); gates > 0 {
		arrays.PutFloats(prefix+"theta", w.Theta, len(w.Theta)/gates, gates)
		arrays.PutFloats(prefix+"bias", w.Bias)
	}
	for name, values := range map[string][]float64{"alpha": w.Alpha, "edges": slices.Concat(w.Beta, w.Gamma), "delta": w.Delta, "tau": w.Tau} {
		if len(values) > 0 {
			arrays.PutFloats(prefix+name, values)
		}
	}
}

// Weights reads weights that fit a form, so many inputs, and some edge types.
func Weights(file *archive.File, prefix string, form field.Form, inputs int, types edges.Types) (w *field.Weights, err error) {
	read := func(name string, shape ...int) (values []float64) {
		if err == nil {
			values, err = Finite(file, prefix+name, shape...)
		}
		return values
	}
	w = &field.Weights{Form: form}
	predictions := inputs
	if file.Has(prefix + "bias") {
		w.Bias = read("bias", -1)
		w.Theta, predictions = read("theta", predictions, len(w.Bias)), len(w.Bias)
	}
	w.Alpha = read("alpha", predictions)
	if len(types.All) > 0 {
		if all := read("edges", len(types.All)); err == nil {
			w.Beta, w.Gamma = all[:types.Similarity], all[types.Similarity:]
		}
	}
	if form.Curvature {
		w.Delta = read("delta", len(w.Beta))
	}
	if form.LabelNoise {
		w.Tau = read("tau", 1)
	}
	if err == nil && (predictions == 0 || slices.Min(slices.Concat(w.Alpha, w.Beta, w.Gamma, w.Delta, w.Tau)) <= 0) {
		err = file.Damaged("the weights under %s are not all positive", prefix)
	}
	return w, err
}

// PutFiller stores what fills missing features.
func PutFiller(arrays *archive.Arrays, f *field.Filler) {
	arrays.PutFloats("filling/centre", f.Scaling.Centre)
	arrays.PutFloats("filling/factor", f.Scaling.Factor)
	if width := len(f.Scaling.Centre); f.Precision != nil {
		arrays.PutFloats("filling/precision", f.Precision, width, width)
	}
}

// Filler reads what [PutFiller] stored, for so many features.
func Filler(file *archive.File, width int) (*field.Filler, error) {
	var f field.Filler
	var errs [3]error
	f.Scaling.Centre, errs[0] = Finite(file, "filling/centre", width)
	f.Scaling.Factor, errs[1] = Finite(file, "filling/factor", width)
	if file.Has("filling/precision") {
		f.Precision, errs[2] = Finite(file, "filling/precision", width, width)
	}
	return &f, cmp.Or(errs[:]...)
}

// Finite reads an array of a shape, and refuses a value that is not finite.
func Finite(file *archive.File, name string, shape ...int) ([]float64, error) {
	values, err := file.Floats(name, shape...)
	if err == nil && !kernel.AllFinite(values) {
		err = file.Damaged("%s is not finite", name)
	}
	return values, err
}
