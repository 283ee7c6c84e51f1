package report

import (
	"image/color"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The hues are from the Okabe-Ito palette, which colour-blind readers can tell apart.
var (
	paper     = color.NRGBA{255, 255, 255, 255}
	ink       = color.NRGBA{34, 38, 44, 255}
	faintInk  = color.NRGBA{104, 110, 120, 255}
	ruleGrey  = color.NRGBA{176, 181, 188, 255}
	gridGrey  = color.NRGBA{233, 235, 238, 255}
	blue      = color.NRGBA{0, 114, 178, 255}
	orange    = color.NRGBA{230, 159, 0, 255}
	vermilion = color.NRGBA{213, 94, 0, 255}
	green     = color.NRGBA{0, 158, 115, 255}
	purple    = color.NRGBA{204, 121, 167, 255}
)

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// textStyle is left-aligned plain text: nothing in it is read as markup.
func textStyle(size vg.Length, c color.Color) text.Style {
	return text.Style{
		Color:   c,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		YAlign:  draw.YCenter,
		Handler: plot.DefaultTextHandler,
	}
}

// write draws one line of text, shortened to the room that it has.
func write(c draw.Canvas, style text.Style, at vg.Point, s string, room vg.Length) {
	c.FillText(style, at, shorten(style, s, room))
}

// shorten makes s one printable line, which XML can hold, and cuts it to a width.
func shorten(style text.Style, s string, room vg.Length) string {
	const mostRunes = 240
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, s))
	if len(runes) <= mostRunes && style.Width(string(runes)) <= room {
		return string(runes)
	}
	runes = runes[:min(len(runes), mostRunes)]
	for len(runes) > 0 && style.Width(string(runes)+"…") > room {
		runes = runes[:len(runes)-1]
	}
	return string(runes) + "…"
}

func fill(c draw.Canvas, colour color.Color, path vg.Path) {
	if len(path) > 0 {
		c.SetColor(colour)
		c.Fill(path)
	}
}

func stroke(colour color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: width}
}
