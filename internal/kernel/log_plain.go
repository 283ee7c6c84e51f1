package kernel

import "math"

const (
	// The table of logarithms covers the octave from 45/64, which is about √½,
	// with a node for each value of a mantissa's leading logBits.
	logBits      = 7
	logSpacing   = 1 << (52 - logBits)
	firstLogNode = oneBits - 76*logSpacing

	smallestNormal = 0x1p-1022

	// batch is how many elements go through one stage of a function before the
	// next stage starts.
	batch = 64
)

var logTable = func() (table [1 << logBits]struct{ node, inverse, log float64 }) {
	for j := range table {
		node := math.Float64frombits(firstLogNode + uint64(j)*logSpacing)
		table[j].node, table[j].inverse, table[j].log = node, 1/node, math.Log(node)
	}
	return table
}()

// logGo writes x as 2ᵏ·node·(1 + r), with the nearest node, and uses a Taylor
// series in r. One is a node, which keeps the relative accuracy near it.
func logGo(dst, a []float64) {
	for i, x := range a[:len(dst)] {
		if x >= smallestNormal && x <= math.MaxFloat64 {
			bits := math.Float64bits(x)
			offset := bits - (firstLogNode - logSpacing/2)
			exponent := int64(offset) >> 52
			nearest := &logTable[offset/logSpacing%uint64(len(logTable))]
			r := (math.Float64frombits(bits-uint64(exponent)<<52) - nearest.node) * nearest.inverse
			r2, k := r*r, float64(exponent)
			series := (-1.0/2 + r*(1.0/3)) + r2*((-1.0/4+r*(1.0/5))+r2*(-1.0/6+r*(1.0/7)))
			dst[i] = (k*ln2High + nearest.log) + (r + (r2*series + k*ln2Low))
		} else {
			dst[i] = math.Log(x*0x1p54) - 54*math.Ln2 // on amd64, math.Log misreads denormals
		}
	}
}

// log1pGo adds back, to first order, what rounding 1 + a lost.
func log1pGo(dst, a []float64) {
	var stage [batch]float64
	for len(dst) > 0 {
		n := min(len(dst), batch)
		in, out, logs := a[:n], dst[:n], stage[:n]
		affineGo(logs, in, 1, 1)
		logGo(logs, logs)
		for i, x := range in {
			switch u := 1 + x; {
			case u == 1:
				out[i] = x
			case u > 0 && u <= math.MaxFloat64:
				out[i] = logs[i] + (x-(u-1))/u
			default:
				out[i] = logs[i]
			}
		}
		dst, a = dst[n:], a[n:]
	}
}

// softplusGo computes max(a, 0) + log(1 + exp(−|a|)), which cannot overflow.
func softplusGo(dst, a []float64) {
	var stage [batch]float64
	for len(dst) > 0 {
		n := min(len(dst), batch)
		in, out, excess := a[:n], dst[:n], stage[:n]
		for i, x := range in {
			excess[i] = -math.Abs(x)
		}
		expGo(excess, excess)
		log1pGo(excess, excess)
		for i, x := range in {
			out[i] = max(x, 0) + excess[i]
		}
		dst, a = dst[n:], a[n:]
	}
}
