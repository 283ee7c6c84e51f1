package sparse

import (
	"math"
	"slices"
)

// A vertex of the quotient graph starts as a variable: one or more nodes that have
// the same neighbours. Once eliminated it is an element, which stands for the clique
// that it left among its variables. It dies when another vertex takes it over.
type vertex struct {
	links    []int32 // of a variable: its elements, then its variables; of an element: its variables
	elements int32   // how many of a variable's links are elements
	weight   int32   // the nodes in a variable; 0 for anything else
	degree   int32   // of a variable: a bound on its neighbours' weight; of an element: its variables' weight
	outside  int32   // of an element: the weight of its variables outside the front
	hash     int32   // of a variable's links
	stale    int32   // the fronts that a variable has been in since it was last relinked

	before, after  int32 // a variable's place in the list for its degree, or for its hash
	follower, last int32 // the chain of nodes in a variable
	mark           int
}

// An elimination orders a graph by approximate minimum degree: Amestoy, Davis and Duff,
// SIAM Journal on Matrix Analysis and Applications 17(4), 1996.
type elimination struct {
	vertices  []vertex
	byDegree  []int32 // the first variable with each degree
	byHash    []int32
	lowest    int32 // no variable has a lower degree
	remaining int32 // the weight of all variables
	crowded   int   // more links than this are far more than usual
	stamp     int   // the current mark

	front       []int32 // the variables joined to the pivot
	fresh       []int32 // those of them that are relinked at this step
	frontWeight int32
	order       []int32
}

// minimumDegree returns the nodes in a fill-reducing order. It gives up, and returns
// nil, as soon as the factor is sure to have more than limit entries.
func minimumDegree(graph adjacency, limit int) []int32 {
	e, hubs := newElimination(graph)
	for entries := int64(0); e.remaining > 0; {
		for e.byDegree[e.lowest] == none {
			e.lowest++
		}
		before := e.remaining
		e.eliminate(e.byDegree[e.lowest])
		columns, below := int64(before-e.remaining), int64(e.frontWeight)
		entries += columns * (below + 1)
		if entries+below*below/2 > int64(limit) {
			return nil
		}
	}
	return append(e.order, hubs...)
}

// newElimination sets aside the hubs. They would go last anyway, and would only blur
// the degrees of the rest.
func newElimination(graph adjacency) (e *elimination, hubs []int32) {
	n := graph.nodes()
	e = &elimination{
		vertices: make([]vertex, n),
		byDegree: filled(n, none),
		byHash:   filled(n, none),
		order:    make([]int32, 0, n),
		crowded:  max(64, 8*len(graph.links)/int(n)),
	}
	hubDegree := int(10 * math.Sqrt(float64(n)))
	links := make([]int32, 0, len(graph.links))
	for i := range n {
		if len(graph.of(i)) > hubDegree {
			hubs = append(hubs, i)
			continue
		}
		start := len(links)
		for _, l := range graph.of(i) {
			if len(graph.of(l.node)) <= hubDegree {
				links = append(links, l.node)
			}
		}
		own := slices.Clip(links[start:])
		slices.Sort(own) // ties fall the same way however the pairs were listed
		e.vertices[i] = vertex{links: own, weight: 1, degree: int32(len(own)), follower: none, last: i}
		e.enlist(i)
		e.remaining++
	}
	return e, hubs
}

func (e *elimination) enlist(i int32) {
	v := &e.vertices[i]
	v.before, v.after = none, e.byDegree[v.degree]
	if v.after != none {
		e.vertices[v.after].before = i
	}
	e.byDegree[v.degree] = i
	e.lowest = min(e.lowest, v.degree)
}

func (e *elimination) delist(i int32) {
	v := &e.vertices[i]
	if v.after != none {
		e.vertices[v.after].before = v.before
	}
	if v.before != none {
		e.vertices[v.before].after = v.after
	} else {
		e.byDegree[v.degree] = v.after
	}
}

// emit puts a variable's nodes next in the order.
func (e *elimination) emit(i int32) {
	v := &e.vertices[i]
	e.remaining -= v.weight
	v.weight, v.links = 0, nil
	for ; i != none; i = e.vertices[i].follower {
		e.order = append(e.order, i)
	}
}

func (e *elimination) eliminate(pivot int32) {
	p := &e.vertices[pivot]
	links := p.links
	e.delist(pivot)
	e.emit(pivot)

	e.stamp++
	e.front, e.frontWeight = e.front[:0], 0
	for _, element := range links[:p.elements] {
		e.extendFront(e.vertices[element].links)
		e.vertices[element].links = nil
	}
	e.extendFront(links[p.elements:])

	e.postponeCrowded(pivot)
	e.weighOutside()
	for _, i := range e.fresh {
		e.relink(i, pivot)
	}
	for _, i := range e.fresh {
		e.mergeTwins(e.vertices[i].hash)
	}

	e.front = slices.DeleteFunc(e.front, func(i int32) bool { return e.vertices[i].weight == 0 })
	for _, i := range e.front {
		v := &e.vertices[i]
		v.degree = min(v.degree+e.frontWeight, e.remaining) - v.weight
		e.enlist(i)
	}
	p.links, p.degree = slices.Clone(e.front), e.frontWeight
}

func (e *elimination) extendFront(variables []int32) {
	for _, i := range variables {
		if v := &e.vertices[i]; v.weight > 0 && v.mark != e.stamp {
			v.mark = e.stamp
			e.delist(i)
			e.front = append(e.front, i)
			e.frontWeight += v.weight
		}
	}
}

// postponeCrowded spares a variable with many links from being relinked until it has been
// in enough fronts to repay that. Until then, degrees near it are looser bounds.
func (e *elimination) postponeCrowded(pivot int32) {
	const share = 8
	e.fresh = e.fresh[:0]
	for _, i := range e.front {
		v := &e.vertices[i]
		if v.stale++; len(v.links) > e.crowded && int(v.stale) < len(v.links)/share {
			v.addElement(pivot)
		} else {
			v.stale, e.fresh = 0, append(e.fresh, i)
		}
	}
}

func (v *vertex) addElement(element int32) {
	v.links = append(v.links, element)
	v.links[v.elements], v.links[len(v.links)-1] = element, v.links[v.elements]
	v.elements++
}

// weighOutside sets outside for every element that touches the front.
func (e *elimination) weighOutside() {
	for _, i := range e.fresh {
		v := &e.vertices[i]
		for _, k := range v.links[:v.elements] {
			element := &e.vertices[k]
			if element.mark != e.stamp {
				element.mark, element.outside = e.stamp, element.degree
			}
			element.outside -= v.weight
		}
	}
}

// relink replaces the links of a front variable that the pivot's element now covers,
// and leaves in its degree the part that lies outside the front.
func (e *elimination) relink(i, pivot int32) {
	v := &e.vertices[i]
	kept := v.links[:0]
	var degree int64
	var hash uint32
	for _, k := range v.links[:v.elements] {
		element := &e.vertices[k]
		if element.outside == 0 {
			element.links = nil
		}
		if element.links != nil {
			kept = append(kept, k)
			degree += int64(element.outside)
			hash += uint32(k)
		}
	}
	elements := len(kept)
	for _, k := range v.links[v.elements:] {
		if other := &e.vertices[k]; other.weight > 0 && other.mark != e.stamp {
			kept = append(kept, k)
			degree += int64(other.weight)
			hash += uint32(k)
		}
	}
	if len(kept) == 0 { // it has the pivot's neighbours, and follows at no cost
		e.frontWeight -= v.weight
		e.emit(i)
		return
	}
	v.links, v.elements = kept, int32(elements)
	v.addElement(pivot)
	v.degree = int32(min(int64(v.degree), degree))
	v.hash = int32(hash % uint32(len(e.byHash)))
	v.after, e.byHash[v.hash] = e.byHash[v.hash], i
}

// mergeTwins empties the list for a hash, and joins its variables that have equal links.
func (e *elimination) mergeTwins(hash int32) {
	first := e.byHash[hash]
	e.byHash[hash] = none
	for i := first; i != none; i = e.vertices[i].after {
		v := &e.vertices[i]
		if v.weight == 0 || v.after == none {
			continue
		}
		e.stamp++
		for _, k := range v.links {
			e.vertices[k].mark = e.stamp
		}
		for j := v.after; j != none; j = e.vertices[j].after {
			twin := &e.vertices[j]
			if len(twin.links) != len(v.links) || slices.ContainsFunc(twin.links, e.unmarked) {
				continue
			}
			v.weight += twin.weight
			e.vertices[v.last].follower, v.last = j, twin.last
			twin.weight, twin.links = 0, nil
		}
	}
}

func (e *elimination) unmarked(i int32) bool { return e.vertices[i].mark != e.stamp }
