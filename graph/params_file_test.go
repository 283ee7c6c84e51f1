package graph

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seawhip/seawhip/internal/archive"
)

// sampleParams at scale 1 is what testdata/params-v1.npz holds. Never write that file again.
func sampleParams(scale float64) Params {
	return Params{
		NewParam("layer/w", NewArray([]float64{scale, -2, 3, 0.1, 0.2, 0.3}, 2, 3)),
		NewScalar("sd", 0.5*scale, Positive),
		NewParam("share", Vector([]float64{0.25 * scale, 1.5}), Interval(-1, 2)),
	}
}

func rawValues(ps Params) (raw []float64) {
	for _, p := range ps {
		raw = append(raw, p.raw.Values...)
	}
	return raw
}

func TestParamsLoadTheBitsThatWereSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "params.npz")
	saved, loaded := sampleParams(1), sampleParams(2)
	saved[2].raw.Values[1] = 50 // its constrained value rounds to the bound, which Set would refuse
	if err := append(saved, saved[0], NewScalar("extra", 1)).Save(path); err != nil {
		t.Fatal(err)
	}
	loaded[1].Freeze()
	if err := (Params{loaded[2], loaded[0], loaded[1]}).Load(path); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(rawValues(loaded), rawValues(saved)) || !loaded[1].Frozen() {
		t.Errorf("loaded\n%vwant\n%v", loaded, saved)
	}
}

const paramsSample = "../testdata/params-v1.npz"

func TestParamsSampleStillLoads(t *testing.T) {
	ps := sampleParams(2)
	if err := ps.Load(paramsSample); err != nil {
		t.Fatal(err)
	}
	got := slices.Concat(ps[0].Value().Data(), ps[1].Value().Data(), ps[2].Value().Data())
	if !slices.EqualFunc(got, []float64{1, -2, 3, 0.1, 0.2, 0.3, 0.5, 0.25, 1.5}, func(a, b float64) bool { return math.Abs(a-b) < 1e-14 }) {
		t.Errorf("loaded %v", got)
	}
}

func TestFailedLoadChangesNothing(t *testing.T) {
	for want, p := range map[string]*Param{
		`"layer/w" has shape (2, 3) in the file, and (3, 2) here`: NewParam("layer/w", NewArray(nil, 3, 2)),
		`"sd" has shape () in the file, and (1,) here`:            NewParam("sd", Vector([]float64{1}), Positive),
		`constraint "> 0" in the file, and "none" here`:           NewScalar("sd", 1),
		`no parameter "bias"`:                                     NewScalar("bias", 1),
		`two parameters are named "share"`:                        NewScalar("share", 1),
	} {
		ps := Params{sampleParams(2)[2], p}
		before := rawValues(ps)
		if err := ps.Load(paramsSample); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), paramsSample) {
			t.Errorf("got the error %v, want %q", err, want)
		}
		if !slices.Equal(rawValues(ps), before) {
			t.Errorf("%s: the values changed", want)
		}
	}
}

func TestParamsFilesHoldOnlyFiniteValues(t *testing.T) {
	path, p := filepath.Join(t.TempDir(), "params.npz"), NewScalar("x", 1)
	var arrays archive.Arrays
	arrays.PutFloats("raw/x", []float64{math.NaN()})
	if err := archive.Save(path, paramsKind, paramsManifest{map[string]savedParam{"x": {}}}, &arrays); err != nil {
		t.Fatal(err)
	}
	if err := (Params{p}).Load(path); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("loading NaN: %v", err)
	}
	p.raw.Values[0] = math.Inf(1)
	if err := (Params{p}).Save(path); err == nil || !strings.Contains(err.Error(), "not finite") {
		t.Errorf("saving an infinity: %v", err)
	}
}
