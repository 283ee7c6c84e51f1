package fit

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"hash"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/seawhip/seawhip/internal/matrix"
)

// A Fingerprint digests a run's data and settings, so that a checkpoint can
// tell its own run from another. Order and grouping count. The zero value is ready.
type Fingerprint struct {
	hash    hash.Hash
	pending []byte
}

// Floats adds numbers by their bits, except that all NaNs are alike.
func (f *Fingerprint) Floats(values []float64) {
	f.begin('f', len(values))
	for _, v := range values {
		f.float(v)
	}
}

// Ints adds integers.
func (f *Fingerprint) Ints(values []int) {
	f.begin('i', len(values))
	for _, v := range values {
		f.word(uint64(v))
	}
}

// Text adds a string.
func (f *Fingerprint) Text(s string) {
	f.begin('t', len(s))
	f.pending = append(f.pending, s...)
}

// Matrix adds a matrix's shape and elements. It may be nil.
func (f *Fingerprint) Matrix(m mat.Matrix) {
	rows, cols := matrix.Dims(m)
	f.begin('m', rows)
	f.word(uint64(cols))
	for i := range rows {
		for j := range cols {
			f.float(m.At(i, j))
		}
	}
}

// JSON adds whatever encoding/json can encode, such as a struct of settings.
func (f *Fingerprint) JSON(settings any) error {
	text, err := json.Marshal(settings)
	f.Text(string(text))
	return err
}

// Sum returns the digest of everything added so far.
func (f *Fingerprint) Sum() string {
	f.flush()
	return hex.EncodeToString(f.hash.Sum(nil))
}

func (f *Fingerprint) begin(tag byte, n int) {
	f.pending = append(f.pending, tag)
	f.word(uint64(n))
}

func (f *Fingerprint) float(v float64) {
	if math.IsNaN(v) {
		v = math.NaN()
	}
	f.word(math.Float64bits(v))
}

func (f *Fingerprint) word(w uint64) {
	if f.pending = binary.LittleEndian.AppendUint64(f.pending, w); len(f.pending) >= 1<<12 {
		f.flush()
	}
}

func (f *Fingerprint) flush() {
	if f.hash == nil {
		f.hash = sha256.New()
	}
	f.hash.Write(f.pending)
	f.pending = f.pending[:0]
}
