package ccnf

import (
	"testing"

	"github.com/seawhip/seawhip/models/internal/expect"
)

// BenchmarkCores leaves out the metric, whose work does not grow with the data.
func BenchmarkCores(b *testing.B) {
	for _, c := range benchCases {
		b.Run(c.name, func(b *testing.B) { expect.SimulateCores(b, compileUsual(b, c.search(b)), nil) })
	}
}
