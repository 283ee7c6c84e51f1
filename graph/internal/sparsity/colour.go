package sparsity

import "slices"

// maxPairs bounds the memory of a pattern and of its colouring, at about 1 GiB.
const maxPairs = 1 << 23

// A Colouring recovers a sparse symmetric matrix from one product for each colour, with the
// vector that is 1 in that colour's columns.
type Colouring struct {
	// Pairs are the entries off the diagonal, each as the row and the column in which it is read.
	Pairs   [][2]int
	Colours []Colour
}

// A Colour lists its columns, whose diagonal entries its product shows, and the pairs that it shows.
type Colour struct{ Columns, Pairs []int }

// NewColouring plans for a symmetric matrix, given the columns that each row may have entries in.
//
// Columns are coloured greedily, the fullest first, and a pair is read in the row of the later
// one. So a column that meets all the others costs one colour, and not one for each of them.
func NewColouring(rows [][]int32) (*Colouring, error) {
	entries, order := 0, make([]int, len(rows))
	for i, row := range rows {
		entries, order[i] = entries+len(row), i
	}
	if entries > 2*maxPairs+len(rows) {
		return nil, ErrTooDense
	}
	slices.SortStableFunc(order, func(i, j int) int { return len(rows[j]) - len(rows[i]) })
	rank := make([]int, len(rows))
	for r, i := range order {
		rank[i] = r
	}
	// Of an entry and its mirror image one is enough: if either is not listed, both are zero.
	neighbours, read := make([][]int32, len(rows)), make([][]int32, len(rows))
	for i, row := range rows {
		for _, j := range row {
			if rank[j] < rank[i] {
				read[i], neighbours[j] = append(read[i], j), append(neighbours[j], int32(i))
			}
		}
	}
	c, colourOf := &Colouring{}, make([]int, len(rows))
	var barredFor []int // for each colour, the last column that could not take it
	for _, v := range order {
		barred := 0
		bar := func(j int) {
			if rank[j] < rank[v] && barredFor[colourOf[j]] != v {
				barredFor[colourOf[j]] = v
				barred++
			}
		}
		// Column v must differ from whatever is read in a row where it has an entry.
		for _, i := range slices.Concat([]int32{int32(v)}, read[v], neighbours[v]) {
			if barred == len(barredFor) {
				break
			}
			bar(int(i))
			for _, j := range read[i] {
				bar(int(j))
			}
		}
		colour := slices.IndexFunc(barredFor, func(last int) bool { return last != v })
		if colour < 0 {
			colour, barredFor, c.Colours = len(barredFor), append(barredFor, -1), append(c.Colours, Colour{})
		}
		own := &c.Colours[colour]
		colourOf[v], own.Columns = colour, append(own.Columns, v)
		for _, i := range neighbours[v] {
			own.Pairs, c.Pairs = append(own.Pairs, len(c.Pairs)), append(c.Pairs, [2]int{int(i), v})
		}
	}
	return c, nil
}
