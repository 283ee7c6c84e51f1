// Package report draws the command's plots as PNG or SVG.
//
// Each exported function turns plain slices into a [Figure]. NaN marks a value
// that is absent, and a nil slice a quantity that is. However many rows there
// are, a figure holds no more marks than its pixels can show.
package report
