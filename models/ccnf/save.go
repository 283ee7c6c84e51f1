package ccnf

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/ccnf/internal/edges"
	"github.com/seawhip/seawhip/models/ccnf/internal/field"
	"github.com/seawhip/seawhip/models/ccnf/internal/store"
	"github.com/seawhip/seawhip/models/internal/saved"
)

var modelKind = archive.Kind{Name: "ccnf", Version: 2}

// Save writes the model to a file, which is replaced atomically.
func (m *Model) Save(path string) error {
	if len(m.targets) == 0 {
		return errNotFitted
	}
	var arrays archive.Arrays
	content := m.pack(&arrays)
	return archive.Save(path, archive.Kind{Name: modelKind.Name, Version: content.version()}, content, &arrays)
}

// Load reads a model, which predicts the same bits as the one that was saved.
// A checkpoint opens as its best model so far.
func Load(path string) (*Model, error) {
	content, file, err := archive.Load[manifest](path, modelKind, checkpointKind)
	if err != nil {
		return nil, err
	}
	m := &Model{schema: content.Table.value()}
	if err := m.unpackFeatures(file, content.Features); err != nil {
		return nil, err
	}
	if err := m.unpackEdges(file, content.Edges); err != nil {
		return nil, err
	}
	if len(content.Targets) == 0 {
		return nil, file.Damaged("its targets are missing")
	}
	for i, entry := range content.Targets {
		if err := entry.check(&m.features); err != nil {
			return nil, file.Damaged("target %d: %v", i, err)
		}
		if entry.Map.Errors != nil && !m.types.OnOneMap() {
			return nil, file.Damaged("target %d is calibrated on a map, but the edges are not drawn on one", i)
		}
		t := entry.value()
		m.targets = append(m.targets, t)
		r := &t.Training
		if t.Field, err = m.unpackWeights(file, targetPrefix(i, "field"), r.Form, true); err != nil {
			return nil, err
		}
		if r.Mean > FieldMean || r.MeanForm != r.Form || file.Has(targetPrefix(i, "mean")+"alpha") {
			if t.Mean, err = m.unpackWeights(file, targetPrefix(i, "mean"), r.MeanForm, r.Mean != EdgeFreeMean); err != nil {
				return nil, err
			}
		}
	}
	// Without a filler of its own, a table's model with gates still knows its features' means.
	if m.schema != nil && m.features.Filler == nil && len(m.targets[0].Field.Bias) > 0 {
		m.features.Filler, m.borrowedFiller = &field.Filler{Scaling: m.features.Scaling}, true
	}
	return m, nil
}

func (m *Model) unpackFeatures(file *archive.File, f savedFeatures) (err error) {
	width := len(f.Centre)
	switch {
	case width == 0 || len(f.Factor) != width:
		return file.Damaged("its features are missing")
	case slices.Min(f.Factor) < 0:
		return file.Damaged("a feature's factor is %v", slices.Min(f.Factor))
	case slices.ContainsFunc(f.Flagged, func(j int) bool { return j < 0 || j >= width }):
		return file.Damaged("the flagged features are %v, of %d", f.Flagged, width)
	}
	if err := m.schema.Check(width); err != nil {
		return file.Damaged("%v", err)
	}
	m.features = field.Features{Scaling: field.FeatureScaling{Centre: f.Centre, Factor: f.Factor}, Flagged: f.Flagged}
	if file.Has("filling/centre") {
		m.features.Filler, err = store.Filler(file, width)
	}
	return err
}

func (m *Model) unpackWeights(file *archive.File, prefix string, form Form, withEdges bool) (*field.Weights, error) {
	var types edges.Types
	if withEdges {
		types = m.types
	}
	return store.Weights(file, prefix, field.Form(form), m.features.Width(field.Form(form)), types)
}

func targetPrefix(i int, part string) string { return fmt.Sprintf("targets/%d/%s/", i, part) }
func edgesPrefix(k int) string               { return fmt.Sprintf("edges/%d/", k) }

func (m *Model) pack(arrays *archive.Arrays) manifest {
	content := manifest{
		Features: savedFeatures{m.features.Scaling.Centre, m.features.Scaling.Factor, m.features.Flagged}, Edges: []savedEdges{},
		Targets: saved.Each(m.targets, savedTargetOf), Table: savedTableOf(m.schema),
	}
	if m.features.Filler != nil && !m.borrowedFiller {
		store.PutFiller(arrays, m.features.Filler)
	}
	for k, e := range m.types.All {
		entry := savedEdgesOf(e.Rule)
		entry.Sparsity, entry.Degree = k >= m.types.Similarity, m.features.Degrees[k]
		if e.Links != nil {
			entry.Texts = store.PutLinks(arrays, edgesPrefix(k), e.Links)
		}
		content.Edges = append(content.Edges, entry)
	}
	for i, t := range m.targets {
		store.PutWeights(arrays, targetPrefix(i, "field"), t.Field)
		if t.Mean != nil {
			store.PutWeights(arrays, targetPrefix(i, "mean"), t.Mean)
		}
	}
	return content
}

func (m *Model) unpackEdges(file *archive.File, content []savedEdges) (err error) {
	for k, entry := range content {
		if entry.Degree < 0 || entry.Radius < 0 || entry.Gain < 0 || entry.Radius > 0 != (entry.Gain > 0) {
			return file.Damaged("edge type %d has the degree %v, the radius %v and the gain %v", k, entry.Degree, entry.Radius, entry.Gain)
		}
		e := edges.Type{Rule: entry.rule()}
		if e.Rule.Listed() {
			if e.Links, err = store.Links(file, edgesPrefix(k), entry.Texts); err != nil {
				return err
			}
		}
		if !entry.Sparsity {
			if m.types.Similarity < k {
				return file.Damaged("a similarity type follows a sparsity type")
			}
			m.types.Similarity++
		}
		m.types.All, m.features.Degrees = append(m.types.All, e), append(m.features.Degrees, entry.Degree)
	}
	if err := m.types.Check(); err != nil {
		return file.Damaged("%v", err)
	}
	return nil
}
