package sparse

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestBadPatterns(t *testing.T) {
	for want, g := range map[string]testGraph{
		"at least one node, not 0":                         {},
		"pair 1 joins nodes 3 and 1, but the nodes are 0 ": {3, [][2]int{{0, 1}, {3, 1}}},
		"pair 0 joins nodes 0 and -1":                      {3, [][2]int{{0, -1}}},
		"pair 0 joins node 2 to itself":                    {3, [][2]int{{2, 2}}},
		"pairs 0 and 2 both join nodes 1 and 2":            {3, [][2]int{{1, 2}, {0, 1}, {2, 1}}},
		"more than 2 GiB":                                  {n: maxNodes + 1},
	} {
		if _, err := NewPattern(g.n, g.pairs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestLimitIsExact(t *testing.T) {
	for _, g := range []testGraph{grid(30, axes), randomGraph(seeded(1), 400, 3000), grid(12, axes).withHub()} {
		p := g.pattern(t)
		if _, err := newSupernodal(p, p.general.entries); err != nil {
			t.Errorf("%v is refused at its own size: %v", p, err)
		}
		for _, limit := range []int{p.general.entries - 1, p.general.entries / 4} {
			if _, err := newSupernodal(p, limit); !errors.Is(err, ErrTooDense) {
				t.Errorf("%v with a limit of %d: got error %v", p, limit, err)
			}
		}
	}
}

func TestCountsMatchElimination(t *testing.T) {
	for seed := range uint64(100) {
		rng := seeded(seed)
		n := 1 + rng.IntN(40)
		g := randomGraph(rng, n, rng.IntN(3*n))
		links := g.pattern(t).links
		tree := newTree(links, minimumDegree(links, MaxEntries))
		joined := make([]uint64, n)
		for _, p := range g.pairs {
			i, j := tree.column[p[0]], tree.column[p[1]]
			joined[min(i, j)] |= 1 << max(i, j)
		}
		want := filled(int32(n), int32(1))
		for j := range n {
			for i := j + 1; i < n; i++ {
				if joined[j]>>i&1 == 1 {
					want[j]++
					joined[i] |= joined[j]
				}
			}
		}
		if !slices.Equal(tree.count, want) {
			t.Fatalf("seed %d: counts %v, want %v", seed, tree.count, want)
		}
	}
}

func TestOrderKeepsFillLow(t *testing.T) {
	rng := seeded(1)
	forest := testGraph{n: 5000}
	for i := 10; i < forest.n; i++ {
		forest.pairs = append(forest.pairs, [2]int{i, rng.IntN(i)})
	}
	for name, c := range map[string]struct {
		testGraph
		most int
	}{
		"a forest has no fill": {forest.shuffled(rng), 2*forest.n - 10},
		"a star has no fill":   {testGraph{n: 5000}.withHub(), 2*5000 + 1},
		"nor have many stars":  {testGraph{n: 5000}.withGroups(rng, 10), 2*5000 + 10},
		// A band would hold 128 entries for each node.
		"grid":          {grid(128, axes), 25 * 128 * 128},
		"shuffled grid": {grid(128, axes).shuffled(rng), 31 * 128 * 128},
	} {
		links := c.pattern(t).links
		var entries int
		for _, count := range newTree(links, minimumDegree(links, MaxEntries)).count {
			entries += int(count)
		}
		if entries > c.most {
			t.Errorf("%s: %d entries, want at most %d", name, entries, c.most)
		}
	}
}

func BenchmarkNewPattern(b *testing.B) {
	for name, g := range map[string]testGraph{
		"chain":    chains([]int{1}, 1_000_000),
		"grid256":  grid(256, axes),
		"grid512":  grid(512, axes),
		"groups":   testGraph{n: 300_000}.withGroups(seeded(1), 100),
		"tooDense": randomGraph(seeded(1), 100_000, 500_000),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := NewPattern(g.n, g.pairs); errors.Is(err, ErrTooDense) != (name == "tooDense") {
					b.Fatalf("got error %v", err)
				}
			}
		})
	}
}
