package nssm

import (
	"testing"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func BenchmarkCores(b *testing.B) {
	for _, c := range benchmarkCases {
		b.Run(c.name, func(b *testing.B) {
			objective := c.problem(b, 0).compile(b)
			expect.SimulateCores(b, objective, objective.Metric())
		})
	}
}
