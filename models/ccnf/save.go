package ccnf

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/kernel"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/internal/saved"
)

var modelKind = archive.Kind{Name: "ccnf", Version: 1}

// Save writes the model to a file, which is replaced atomically.
func (m *Model) Save(path string) error {
	if len(m.targets) == 0 {
		return errNotFitted
	}
	var arrays archive.Arrays
	content := m.pack(&arrays)
	return archive.Save(path, modelKind, content, &arrays)
}

// Load reads a model, which predicts the same bits as the one that was saved.
// A checkpoint opens as its best model so far.
func Load(path string) (*Model, error) {
	content, file, err := archive.Load[manifest](path, modelKind, checkpointKind)
	if err != nil {
		return nil, err
	}
	m := &Model{features: field.FeatureScaling{Centre: content.Features.Centre, Factor: content.Features.Factor}, schema: content.Table.value()}
	width := len(m.features.Centre)
	if width == 0 || len(m.features.Factor) != width || len(content.Targets) == 0 {
		return nil, file.Damaged("its features or its targets are missing")
	}
	if least := slices.Min(m.features.Factor); least < 0 {
		return nil, file.Damaged("a feature's factor is %v", least)
	}
	if err := m.unpackEdges(file, content.Edges); err != nil {
		return nil, err
	}
	if err := m.schema.Check(width); err != nil {
		return nil, file.Damaged("%v", err)
	}
	for i, entry := range content.Targets {
		if err := entry.check(width); err != nil {
			return nil, file.Damaged("target %d: %v", i, err)
		}
		t := entry.value()
		m.targets = append(m.targets, t)
		if t.Field, err = m.unpackWeights(file, targetPrefix(i, "field"), true); err != nil {
			return nil, err
		}
		if t.Training.Mean > FieldMean {
			if t.Mean, err = m.unpackWeights(file, targetPrefix(i, "mean"), t.Training.Mean == SmoothedMean); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

func targetPrefix(i int, part string) string { return fmt.Sprintf("targets/%d/%s/", i, part) }
func edgesPrefix(k int) string               { return fmt.Sprintf("edges/%d/", k) }

func (m *Model) pack(arrays *archive.Arrays) manifest {
	content := manifest{
		Features: savedFeatures{m.features.Centre, m.features.Factor}, Edges: []savedEdges{},
		Targets: saved.Each(m.targets, savedTargetOf), Table: savedTableOf(m.schema),
	}
	for k, e := range m.types.All {
		entry := savedEdgesOf(e.Rule)
		entry.Sparsity, entry.Degree = k >= m.types.Similarity, m.degrees[k]
		if e.Links != nil {
			entry.Texts = packLinks(arrays, edgesPrefix(k), e.Links)
		}
		content.Edges = append(content.Edges, entry)
	}
	for i, t := range m.targets {
		packWeights(arrays, targetPrefix(i, "field"), t.Field)
		if t.Mean != nil {
			packWeights(arrays, targetPrefix(i, "mean"), t.Mean)
		}
	}
	return content
}

func (m *Model) unpackEdges(file *archive.File, content []savedEdges) (err error) {
	for k, entry := range content {
		if entry.Degree < 0 {
			return file.Damaged("edge type %d has the degree %v", k, entry.Degree)
		}
		e := edges.Type{Rule: entry.rule()}
		if e.Rule.Listed() {
			if e.Links, err = unpackLinks(file, edgesPrefix(k), entry.Texts); err != nil {
				return err
			}
		}
		if !entry.Sparsity {
			if m.types.Similarity < k {
				return file.Damaged("a similarity type follows a sparsity type")
			}
			m.types.Similarity++
		}
		m.types.All, m.degrees = append(m.types.All, e), append(m.degrees, entry.Degree)
	}
	if err := m.types.Check(); err != nil {
		return file.Damaged("%v", err)
	}
	return nil
}

// packLinks stores each link as three indices into the texts that it returns, and a weight.
func packLinks(arrays *archive.Arrays, prefix string, l *edges.LinkList) (texts []string) {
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

func unpackLinks(file *archive.File, prefix string, texts []string) (*edges.LinkList, error) {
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

func packWeights(arrays *archive.Arrays, prefix string, w *field.Weights) {
	if gates := len(w.Bias); gates > 0 {
		arrays.PutFloats(prefix+"theta", w.Theta, len(w.Theta)/gates, gates)
		arrays.PutFloats(prefix+"bias", w.Bias)
	}
	arrays.PutFloats(prefix+"alpha", w.Alpha)
	if w.HasEdges() {
		arrays.PutFloats(prefix+"edges", slices.Concat(w.Beta, w.Gamma))
	}
}

// unpackWeights reads weights that fit the model's features and, if asked, its edge types.
func (m *Model) unpackWeights(file *archive.File, prefix string, withEdges bool) (w *field.Weights, err error) {
	read := func(name string, shape ...int) (values []float64) {
		if err == nil {
			values, err = finiteFloats(file, prefix+name, shape...)
		}
		return values
	}
	w = &field.Weights{}
	predictions := len(m.features.Centre)
	if file.Has(prefix + "bias") {
		w.Bias = read("bias", -1)
		w.Theta, predictions = read("theta", predictions, len(w.Bias)), len(w.Bias)
	}
	w.Alpha = read("alpha", predictions)
	if withEdges && len(m.types.All) > 0 {
		if all := read("edges", len(m.types.All)); err == nil {
			w.Beta, w.Gamma = all[:m.types.Similarity], all[m.types.Similarity:]
		}
	}
	if err == nil && (predictions == 0 || slices.Min(slices.Concat(w.Alpha, w.Beta, w.Gamma)) <= 0) {
		err = file.Damaged("the weights under %s are not all positive", prefix)
	}
	return w, err
}

func finiteFloats(file *archive.File, name string, shape ...int) ([]float64, error) {
	values, err := file.Floats(name, shape...)
	if err == nil && !kernel.AllFinite(values) {
		err = file.Damaged("%s is not finite", name)
	}
	return values, err
}
