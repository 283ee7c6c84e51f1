package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/seawhip/seawhip/dataset/internal/format"

	pq "github.com/parquet-go/parquet-go"

	types "github.com/parquet-go/parquet-go/format"

	"github.com/seawhip/seawhip/internal/npy"
)

// A decoder turns a column's values into numbers, or else into text.
type decoder struct {
	number func(pq.Value) float64
	text   func(pq.Value) string
}

func newDecoder(file *pq.File, c *pq.Column, zone *time.Location) (decoder, error) {
	var logical types.LogicalTypeValue
	if t := c.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	for _, element := range file.Metadata().Schema { // the library's own types lack this one
		if half, isHalf := element.LogicalType.Value.(*types.Float16Type); isHalf && element.Name == c.Name() {
			logical = half
		}
	}
	signed := true
	switch t := logical.(type) {
	case *types.DateType:
		return timeDecoder(c, nil, func(v pq.Value) time.Time { return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())) })
	case *types.TimestampType:
		if !t.IsAdjustedToUTC {
			zone = nil
		} else if zone == nil {
			zone = time.UTC
		}
		return timeDecoder(c, zone, func(v pq.Value) time.Time { return sinceEpoch(v.Int64(), t.Unit) })
	case *types.TimeType:
		return decoder{text: func(v pq.Value) string { return sinceEpoch(integer(v), t.Unit).Format(time.TimeOnly + ".999999999") }}, nil
	case *types.DecimalType:
		return decimalDecoder(int(t.Scale)), nil
	case *types.Float16Type:
		return decoder{number: func(v pq.Value) float64 { return npy.HalfFloat(binary.LittleEndian.Uint16(v.ByteArray())) }}, nil
	case *types.IntType:
		signed = t.IsSigned
	}
	switch c.Type().Kind() {
	case pq.Boolean:
		return decoder{number: func(v pq.Value) float64 { return float64(v.Byte()) }}, nil
	case pq.Float:
		return decoder{number: func(v pq.Value) float64 { return float64(v.Float()) }}, nil
	case pq.Double:
		return decoder{number: pq.Value.Double}, nil
	case pq.Int32, pq.Int64:
		return integerDecoder(c, signed)
	case pq.Int96: // Spark's and Impala's timestamps: nanoseconds, and a Julian day
		return timeDecoder(c, nil, func(v pq.Value) time.Time {
			const julianEpoch = 2440588
			words := v.Int96()
			return time.Unix(0, int64(words[1])<<32|int64(words[0])).UTC().AddDate(0, 0, int(words[2])-julianEpoch)
		})
	}
	return decoder{text: func(v pq.Value) string {
		if data := v.ByteArray(); !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return hex.EncodeToString(data)
		}
		return strings.TrimSpace(v.String())
	}}, nil
}

func integer(v pq.Value) int64 {
	if v.Kind() == pq.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// integerDecoder gives text if a float64 would round any value, as it does long identifiers.
func integerDecoder(c *pq.Column, signed bool) (decoder, error) {
	if !signed && c.Type().Kind() == pq.Int32 {
		return decoder{number: func(v pq.Value) float64 { return float64(v.Uint32()) }}, nil
	}
	exact := true
	err := eachValue(c, func(v pq.Value) error {
		n := integer(v)
		exact = exact && -format.MaxExact <= n && n <= format.MaxExact && (signed || n >= 0)
		return nil
	})
	switch {
	case exact:
		return decoder{number: func(v pq.Value) float64 { return float64(integer(v)) }}, err
	case signed:
		return decoder{text: func(v pq.Value) string { return strconv.FormatInt(v.Int64(), 10) }}, err
	}
	return decoder{text: func(v pq.Value) string { return strconv.FormatUint(v.Uint64(), 10) }}, err
}

// decimalDecoder gives text for whole numbers, which may be identifiers.
func decimalDecoder(scale int) decoder {
	digits := func(v pq.Value) string {
		if v.Kind() == pq.Int32 || v.Kind() == pq.Int64 {
			return strconv.FormatInt(integer(v), 10)
		}
		data := v.ByteArray() // two's complement, big-endian
		n := new(big.Int).SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		return n.String()
	}
	if scale == 0 {
		return decoder{text: digits}
	}
	return decoder{number: func(v pq.Value) float64 {
		x, _ := strconv.ParseFloat(digits(v)+"e"+strconv.Itoa(-scale), 64) // an infinity is refused where it is used
		return x
	}}
}

func sinceEpoch(n int64, unit types.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *types.MilliSeconds:
		return time.UnixMilli(n).UTC()
	case *types.MicroSeconds:
		return time.UnixMicro(n).UTC()
	}
	return time.Unix(0, n).UTC()
}

// timeDecoder spells times as ISO 8601, with an offset if they have a zone. Local times that are all at midnight are dates.
func timeDecoder(c *pq.Column, zone *time.Location, timeOf func(pq.Value) time.Time) (decoder, error) {
	const clock = time.DateTime + ".999999999"
	if zone != nil {
		return decoder{text: func(v pq.Value) string { return timeOf(v).In(zone).Format(clock + "-07:00") }}, nil
	}
	layout := time.DateOnly
	err := eachValue(c, func(v pq.Value) error {
		if !v.IsNull() && !timeOf(v).Equal(timeOf(v).Truncate(24*time.Hour)) {
			layout = clock
		}
		return nil
	})
	return decoder{text: func(v pq.Value) string { return timeOf(v).Format(layout) }}, err
}
