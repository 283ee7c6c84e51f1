package sparse

import "slices"

// maxWidth is the most columns in a panel. A wider supernode is cut into panels,
// which leaves nearly all its arithmetic to the matrix kernel.
const maxWidth = 64

// A panel is a run of the factor's columns that share their rows. With A = Uᵀ U, it is
// stored as the width × height matrix [V U₁₂], where V is the inverse of U's diagonal
// block: every triangular solve is then a matrix product.
type panel struct {
	first, width, height int32
	values               int32 // where it starts in the factor
	rows                 int32 // where its rows are listed
	updates              int32 // where its updates are listed
}

func (p *panel) shape() (width, height int) { return int(p.width), int(p.height) }

func (p *panel) of(factor []float64) []float64 { return factor[p.values:][:p.width*p.height] }

// An update names an earlier panel whose rows, from the given one on, fall in this panel.
type update struct{ panel, row int32 }

// A supernodal plans a Cholesky factor of any pattern.
type supernodal struct {
	node        []int32 // of each column
	panelOf     []int32 // for each column
	panels      []panel // children before parents
	rows        []int32 // each panel's own columns, and then the rows below, ascending
	updates     []update
	waves       [][]span  // ranges of panels that depend only on themselves and on earlier waves
	strips      [][]strip // of each wave
	upper       []int     // the panels after the first wave, in order
	stripMemory int
	entries     int
	maxHeight   int

	// Where the matrix's values lie in the factor.
	nodePlace, pairPlace []int32
}

func newSupernodal(p *Pattern, limit int) (*supernodal, error) {
	order := minimumDegree(p.links, limit)
	if order == nil {
		return nil, ErrTooDense
	}
	t := newTree(p.links, order)
	f := &supernodal{node: t.node, panelOf: make([]int32, p.n)}
	if !f.cutPanels(t, limit) {
		return nil, ErrTooDense
	}
	parent := filled(int32(len(f.panels)), none)
	for k, panel := range f.panels {
		if j := t.parent[panel.first+panel.width-1]; j != none {
			parent[k] = f.panelOf[j]
		}
	}
	f.listRows(t, parent)
	f.listUpdates()
	f.placeValues(p.pairs, t.column)
	f.waves = schedule(f.panels, parent)
	f.strips, f.stripMemory = cutStrips(f.panels, f.waves)
	for _, task := range slices.Concat(f.waves[1:]...) {
		f.upper = append(f.upper, task.lo)
	}
	slices.Sort(f.upper)
	return f, nil
}

// cutPanels groups the columns, and reports whether the factor is within the limit.
func (f *supernodal) cutPanels(t *tree, limit int) bool {
	var rows int32
	for first, n := int32(0), int32(len(t.count)); first < n; {
		width, needed := int32(1), int64(t.count[first])
		for j := first + 1; j < n && width < maxWidth && t.parent[j-1] == j; j++ {
			needed += int64(t.count[j])
			if t.count[j] != t.count[j-1]-1 && !worthPadding(int64(width+1), int64(t.count[j]), needed) {
				break
			}
			width++
		}
		height := width - 1 + t.count[first+width-1]
		if int64(width)*int64(height) > int64(limit-f.entries) {
			return false
		}
		for j := range width {
			f.panelOf[first+j] = int32(len(f.panels))
		}
		f.panels = append(f.panels, panel{first: first, width: width, height: height, values: int32(f.entries), rows: rows})
		f.entries += int(width * height)
		f.maxHeight = max(f.maxHeight, int(height))
		rows += height
		first += width
	}
	f.rows = make([]int32, rows)
	return true
}

// worthPadding reports whether a panel should store zeros in order to be this wide.
// The thinner a panel, the more of its time is overhead.
func worthPadding(width, lastCount, needed int64) bool {
	stored := width*(width-1)/2 + width*lastCount
	zeros := stored - needed
	switch {
	case width <= 8:
		return 2*zeros <= stored
	case width <= 24:
		return 4*zeros <= stored
	default:
		return 10*zeros <= stored
	}
}

func (f *supernodal) rowsOf(p *panel) []int32 { return f.rows[p.rows:][:p.height] }

// listRows adds each row to the panels on the paths from its neighbours up to itself.
func (f *supernodal) listRows(t *tree, parent []int32) {
	next := make([]int32, len(f.panels))
	for k, p := range f.panels {
		next[k] = p.rows
	}
	add := func(k, row int32) {
		f.rows[next[k]] = row
		next[k]++
	}
	for row := range t.graph.nodes() {
		add(f.panelOf[row], row)
		for _, l := range t.graph.of(t.node[row]) {
			if j := t.column[l.node]; j < row {
				for k := f.panelOf[j]; f.rows[next[k]-1] != row; k = parent[k] {
					add(k, row)
				}
			}
		}
	}
}

func (f *supernodal) listUpdates() {
	visit := func(do func(target *panel, u update)) {
		for k := len(f.panels) - 1; k >= 0; k-- {
			p := &f.panels[k]
			rows := f.rowsOf(p)
			for i := p.width; i < p.height; i++ {
				if target := f.panelOf[rows[i]]; target != f.panelOf[rows[i-1]] {
					do(&f.panels[target], update{int32(k), i})
				}
			}
		}
	}
	visit(func(target *panel, _ update) { target.updates++ })
	var total int32
	for k := range f.panels {
		total += f.panels[k].updates
		f.panels[k].updates = total
	}
	f.updates = make([]update, total)
	visit(func(target *panel, u update) {
		target.updates--
		f.updates[target.updates] = u
	})
}

func (f *supernodal) updatesOf(k int) []update {
	if k+1 == len(f.panels) {
		return f.updates[f.panels[k].updates:]
	}
	return f.updates[f.panels[k].updates:f.panels[k+1].updates]
}

func (f *supernodal) placeValues(pairs [][2]int32, column []int32) {
	place := func(a, b int32) int32 {
		j, row := min(column[a], column[b]), max(column[a], column[b])
		p := &f.panels[f.panelOf[j]]
		i, _ := slices.BinarySearch(f.rowsOf(p), row)
		return p.values + (j-p.first)*p.height + int32(i)
	}
	f.nodePlace, f.pairPlace = make([]int32, len(column)), make([]int32, len(pairs))
	for i := range f.nodePlace {
		f.nodePlace[i] = place(int32(i), int32(i))
	}
	for k, pair := range pairs {
		f.pairPlace[k] = place(pair[0], pair[1])
	}
}

// locate writes the places in p of some of its rows, none of which comes before place at.
func (f *supernodal) locate(places, some []int32, p *panel, at int) {
	rows := f.rowsOf(p)
	for i, row := range some {
		// Most gaps are short, and a search costs more than a few steps.
		for steps := 0; rows[at] != row; steps++ {
			if at++; steps == 8 && rows[at] != row {
				// Rows are distinct, so this one is no further on than its number says.
				skip, _ := slices.BinarySearch(rows[at:min(len(rows), at+int(row-rows[at]))], row)
				at += skip
			}
		}
		places[i] = int32(at)
		at++
	}
}
