package ccnf

import (
	"fmt"
	"slices"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/internal/kernel"
)

var modelKind = archive.Kind{Name: "ccnf", Version: 1}

// manifest is the JSON part of a model file. docs/ccnf.md describes it, and the arrays.
type manifest struct {
	Features featureScaling `json:"features"`
	Edges    []savedEdges   `json:"edges"`
	Targets  []*target      `json:"targets"`
	Table    *schema        `json:"table,omitempty"`
}

type savedEdges struct {
	edgeRule
	Sparsity bool    `json:"sparsity,omitempty"`
	Degree   float64 `json:"degree"`
	// Texts holds the names of the nodes and sequences in a list of links.
	Texts []string `json:"texts,omitempty"`
}

// Save writes the model to a file, which is replaced atomically.
func (m *Model) Save(path string) error {
	if len(m.targets) == 0 {
		return errNotFitted
	}
	var arrays archive.Arrays
	saved := m.pack(&arrays)
	return archive.Save(path, modelKind, saved, &arrays)
}

// Load reads a model, which predicts the same bits as the one that was saved.
// A checkpoint opens as its best model so far.
func Load(path string) (*Model, error) {
	saved, file, err := archive.Load[manifest](path, modelKind, checkpointKind)
	if err != nil {
		return nil, err
	}
	m := &Model{features: saved.Features, targets: saved.Targets, schema: saved.Table}
	width := len(m.features.Centre)
	if width == 0 || len(m.features.Factor) != width || len(m.targets) == 0 {
		return nil, file.Damaged("its features or its targets are missing")
	}
	if err := m.unpackEdges(file, saved.Edges); err != nil {
		return nil, err
	}
	if err := m.schema.check(width); err != nil {
		return nil, file.Damaged("%v", err)
	}
	for i, t := range m.targets {
		if t == nil || !(t.Scaling.Width > 0 && t.Spread > 0) || len(t.Importance) != width {
			return nil, file.Damaged("target %d is incomplete", i)
		}
		if t.field, err = m.unpackWeights(file, targetPrefix(i, "field"), true); err != nil {
			return nil, err
		}
		if t.Training.Mean > FieldMean {
			if t.mean, err = m.unpackWeights(file, targetPrefix(i, "mean"), t.Training.Mean == SmoothedMean); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

func targetPrefix(i int, part string) string { return fmt.Sprintf("targets/%d/%s/", i, part) }
func edgesPrefix(k int) string               { return fmt.Sprintf("edges/%d/", k) }

func (m *Model) pack(arrays *archive.Arrays) manifest {
	saved := manifest{Features: m.features, Edges: []savedEdges{}, Targets: m.targets, Table: m.schema}
	for k, e := range m.types.all {
		edges := savedEdges{edgeRule: e.rule, Sparsity: k >= m.types.similarity, Degree: m.degrees[k]}
		if e.links != nil {
			edges.Texts = e.links.pack(arrays, edgesPrefix(k))
		}
		saved.Edges = append(saved.Edges, edges)
	}
	for i, t := range m.targets {
		t.field.pack(arrays, targetPrefix(i, "field"))
		if t.mean != nil {
			t.mean.pack(arrays, targetPrefix(i, "mean"))
		}
	}
	return saved
}

func (m *Model) unpackEdges(file *archive.File, saved []savedEdges) (err error) {
	for k, edges := range saved {
		e := Edges{rule: edges.edgeRule}
		if e.rule.listed() {
			if e.links, err = unpackLinks(file, edgesPrefix(k), edges.Texts); err != nil {
				return err
			}
		}
		if !edges.Sparsity {
			if m.types.similarity < k {
				return file.Damaged("a similarity type follows a sparsity type")
			}
			m.types.similarity++
		}
		m.types.all, m.degrees = append(m.types.all, e), append(m.degrees, edges.Degree)
	}
	if err := m.types.check(); err != nil {
		return file.Damaged("%v", err)
	}
	return nil
}

// pack stores each link as three indices into the texts that it returns, and a weight.
func (l *linkList) pack(arrays *archive.Arrays, prefix string) (texts []string) {
	index, ends, weights := map[string]int{}, []int{}, []float64{}
	for _, link := range l.links {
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

func unpackLinks(file *archive.File, prefix string, texts []string) (*linkList, error) {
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
	links := make([]Link, len(weights))
	for i, weight := range weights {
		links[i] = Link{From: texts[ends[3*i]], To: texts[ends[3*i+1]], Weight: weight, Sequence: texts[ends[3*i+2]]}
	}
	return newLinkList(links), nil
}

func (w *weights) pack(arrays *archive.Arrays, prefix string) {
	if gates := len(w.bias); gates > 0 {
		arrays.PutFloats(prefix+"theta", w.theta, len(w.theta)/gates, gates)
		arrays.PutFloats(prefix+"bias", w.bias)
	}
	arrays.PutFloats(prefix+"alpha", w.alpha)
	if w.hasEdges() {
		arrays.PutFloats(prefix+"edges", slices.Concat(w.beta, w.gamma))
	}
}

// unpackWeights reads weights that fit the model's features and, if asked, its edge types.
func (m *Model) unpackWeights(file *archive.File, prefix string, edges bool) (w *weights, err error) {
	read := func(name string, shape ...int) (values []float64) {
		if err == nil {
			values, err = finiteFloats(file, prefix+name, shape...)
		}
		return values
	}
	w = &weights{}
	predictions := len(m.features.Centre)
	if file.Has(prefix + "bias") {
		w.bias = read("bias", -1)
		w.theta, predictions = read("theta", predictions, len(w.bias)), len(w.bias)
	}
	w.alpha = read("alpha", predictions)
	if edges && len(m.types.all) > 0 {
		if all := read("edges", len(m.types.all)); err == nil {
			w.beta, w.gamma = all[:m.types.similarity], all[m.types.similarity:]
		}
	}
	if err == nil && (predictions == 0 || slices.Min(slices.Concat(w.alpha, w.beta, w.gamma)) <= 0) {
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
