package sparse

// schedule divides a tree of panels into waves of independent tasks. The first wave
// holds whole subtrees. Each panel above them is a task in the wave after its children's.
func schedule(panels []panel, parent []int32) [][]span {
	const (
		subtrees = 64      // about how many make the first wave
		overhead = 1000    // of a panel, in multiplications
		minWork  = 500_000 // of a task
	)
	own, subtree := make([]float64, len(panels)), make([]float64, len(panels))
	var total float64
	for k, p := range panels {
		own[k] = float64(p.width)*float64(p.height)*float64(p.height) + overhead
		total += own[k]
		subtree[k] += own[k]
		if parent[k] != none {
			subtree[parent[k]] += subtree[k]
		}
	}
	target := max(total/subtrees, minWork)

	waves := make([][]span, 1)
	wave := make([]int32, len(panels))
	var lo int
	var work float64
	endTask := func(hi int) {
		if lo < hi {
			waves[0] = append(waves[0], span{lo, hi})
		}
		lo, work = hi, 0
	}
	for k, p := range parent {
		if subtree[k] <= target {
			work += own[k]
			if work >= target/2 && (p == none || subtree[p] > target) {
				endTask(k + 1)
			}
			continue
		}
		endTask(k)
		lo++
		wave[k]++
		if int(wave[k]) == len(waves) {
			waves = append(waves, nil)
		}
		waves[wave[k]] = append(waves[wave[k]], span{k, k + 1})
		if p != none {
			wave[p] = max(wave[p], wave[k])
		}
	}
	endTask(len(panels))
	return waves
}

// A strip is a range of a panel's rows. The panels above the first wave are too few to
// keep many cores busy, so each is worked on by strips.
type strip struct {
	span
	panel   int
	scratch int // where its share of the solver's strips memory starts
}

// cutStrips returns the strips of each wave after the first, and the most memory that a wave's need.
// A panel's first strip is its own columns.
func cutStrips(panels []panel, waves [][]span) (strips [][]strip, memory int) {
	strips = make([][]strip, len(waves))
	for w := 1; w < len(waves); w++ {
		used := 0
		for _, task := range waves[w] {
			width, height := panels[task.lo].shape()
			for lo, hi := 0, width; lo < height; lo, hi = hi, min(hi+maxWidth, height) {
				strips[w] = append(strips[w], strip{span{lo, hi}, task.lo, used})
				used += width * (height - lo + width)
			}
		}
		memory = max(memory, used)
	}
	return strips, memory
}
