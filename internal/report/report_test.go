package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

func render(t *testing.T, f *Figure, format Format) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := f.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// texts parses a figure's SVG strictly, and returns the text in it.
func texts(t *testing.T, svg []byte) []string {
	t.Helper()
	if bytes.Contains(svg, []byte(",NaN")) || bytes.Contains(svg, []byte(`"NaN`)) {
		t.Error("a coordinate is NaN")
	}
	var found []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		}
		if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(data)) > 0 {
			found = append(found, string(data))
		}
	}
}

func TestGallery(t *testing.T) {
	want := map[string][]string{
		"training":    {"iteration", "cost", "After the first fifth"},
		"chains":      {"run 1", "90% interval", "curves show the first 12 of 100 sequences", "ridge", "0.7"},
		"long":        {"2025", "sensor 2, around the longest gap", "2024-08-01"},
		"gaps":        {"2021-03-06", "filled gap", "sensor 2"},
		"wide":        {"sensor 50", "time"},
		"forecast":    {"observed", "mean", "sensor 6"},
		"grids":       {"run 4: sensor 1, observed", "east", "north"},
		"nodes":       {"sensor 1, interval width"},
		"scores":      {"surprise", "novelty", "sensor 5", "1000", "−log density (log scale)"},
		"alarms":      {"threshold", "alarm", "off the scale", "run 1", "the 4 of 6 sequences with the highest peaks"},
		"panel":       {"run 1", "run 3", "sensor 2"},
		"backtest":    {"forecast", "90% interval", "MASE", "naive", "steps ahead"},
		"scores-wide": {"sensor 1", "sensor 49", "sensor 50"},
	}
	for name, build := range gallery() {
		t.Run(name, func(t *testing.T) {
			figure := build()
			if *galleryDir != "" {
				if err := os.WriteFile(filepath.Join(*galleryDir, name+".png"), render(t, figure, PNG), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			svg := render(t, figure, SVG)
			if len(svg) > 3<<20 {
				t.Errorf("the SVG takes %d bytes", len(svg))
			}
			found := texts(t, svg)
			for _, text := range want[name] {
				if !slices.Contains(found, text) {
					t.Errorf("no %q among %q", text, found)
				}
			}
		})
	}
}

func TestGridCellsTakeTheirColours(t *testing.T) {
	places := plane(1, 2, true)
	figure := Maps("", places, []Channel{{Mean: []float64{0, 0, 0, 1}}})
	picture, err := png.Decode(bytes.NewReader(render(t, figure, PNG)))
	if err != nil {
		t.Fatal(err)
	}
	// The mean position and the area of the lowest and the highest colour.
	var x, y, area [2]float64
	for row := range picture.Bounds().Dy() {
		for col := range picture.Bounds().Dx() {
			r, g, _, _ := picture.At(col, row).RGBA()
			for i, end := range []int{0, len(valueRamp) - 1} {
				if uint8(r) == valueRamp[end].R && uint8(g) == valueRamp[end].G {
					x[i], y[i], area[i] = x[i]+float64(col), y[i]+float64(row), area[i]+1
				}
			}
		}
	}
	if ratio := area[0] / area[1]; !(math.Abs(ratio-3) < 0.1) {
		t.Errorf("three cells cover %g times the area of one", ratio)
	}
	if x[1]/area[1] <= x[0]/area[0] || y[1]/area[1] <= y[0]/area[0] {
		t.Error("the last cell is not at the bottom right")
	}
}

func TestSharesDoNotDependOnUnits(t *testing.T) {
	draw := func(offset float64) []byte {
		calm := Curve{"calm", []float64{1 + offset, 2 + offset, 0, 1 + offset, 1 + offset}}
		faulty := Curve{"faulty", []float64{1, 1, 1, 9, 1}}
		return render(t, Monitor("", timeline(1, 5), Monitoring{Scores: []Curve{faulty}, Shares: []Curve{calm, faulty}}), SVG)
	}
	if want := draw(0); !bytes.Equal(draw(16), want) || !bytes.Equal(draw(-16), want) {
		t.Error("a channel's unit changed the picture")
	}
}

func TestEachColumnOfPanelsNamesTheTime(t *testing.T) {
	found := texts(t, render(t, Smoothed("", timeline(1, 10), waves(13, 10, nil)), SVG))
	if labels := slices.DeleteFunc(found, func(text string) bool { return text != "time" }); len(labels) != gridColumns(13) {
		t.Errorf("%d of %d columns are labelled", len(labels), gridColumns(13))
	}
}

func TestUsersTextStaysText(t *testing.T) {
	channels := waves(1, 10, nil)
	channels[0].Name = "</text>$x^2$ &\x00%d"
	found := texts(t, render(t, Smoothed(strings.Repeat("long ", 1e4), timeline(1, 10), channels), SVG))
	if want := "</text>$x^2$ & %d"; !slices.Contains(found, want) {
		t.Errorf("no %q among %q", want, found)
	}
}

func TestDegenerateValues(t *testing.T) {
	nan := math.NaN()
	for _, values := range [][]float64{{1}, {0, 0, 0}, {nan, nan}, {1e300, -1e300, math.Inf(1)}, {1e-300, 2e-300}, {1e15, 1e15 + 1}} {
		line := timeline(1, len(values))
		channels := []Channel{{Observed: values, Mean: values, Intervals: []Interval{{0.9, values, values}}}}
		curves := []Curve{{"a", values}, {"b", values}}
		for _, f := range []*Figure{
			Predictions("", line, channels), Smoothed("", line, channels), Forecast("", line, channels),
			Maps("", Places{X: values, Y: values, Sequences: line.Sequences}, channels),
			Monitor("", line, Monitoring{Scores: curves, Shares: curves}), Training("", "", curves), Training("", "", nil),
		} {
			texts(t, render(t, f, SVG))
		}
	}
}

func TestThinningKeepsExtremesAndGaps(t *testing.T) {
	const rows = 100_000
	x, y := make([]float64, rows), make([]float64, rows)
	for i := range x {
		x[i] = float64(i)
		if i%7 == 0 || 50_000 < i && i < 60_000 {
			y[i] = math.NaN()
		}
	}
	y[1234], y[77_778] = 1, -1
	chart := plot.New()
	chart.X.Min, chart.X.Max, chart.Y.Min, chart.Y.Max = 0, rows, -1, 1
	runs := slices.Collect(stretches(draw.NewCanvas(&recorder.Canvas{}, 300, 100), chart, x, y, y))
	if len(runs) != 2 || vg.Length(len(runs[0])+len(runs[1])) > 300/grain {
		t.Fatalf("got %d runs, the first of %d columns", len(runs), len(runs[0]))
	}
	if !slices.ContainsFunc(runs[0], func(c column) bool { return c.hi == 100 }) ||
		!slices.ContainsFunc(runs[1], func(c column) bool { return c.lo == 0 }) {
		t.Error("a spike was lost")
	}
}

func TestTicks(t *testing.T) {
	dates := func(from string, seconds float64) axis {
		start, err := time.Parse(time.DateTime, from)
		if err != nil {
			t.Fatal(err)
		}
		return axis{min: float64(start.Unix()), max: float64(start.Unix()) + seconds, dates: true}
	}
	for want, a := range map[string]axis{
		"0|0.2|0.4|0.6":              {min: -0.1, max: 0.7},
		"1|2":                        {min: 0.5, max: 2.5, whole: true},
		"1e-05|2e-05|3e-05|4e-05":    {min: 0.9e-5, max: 4.5e-5},
		"1960|1970|1980|1990":        dates("1958-03-29 00:00:00", 40*year),
		"Jan 2021|Apr 2021|Jul 2021": dates("2020-11-05 00:00:00", 10*month),
		"2020-02-28 18:00|2020-02-29 00:00|06:00|12:00": dates("2020-02-28 17:00:00", 20*hour),
	} {
		var labels []string
		for _, tick := range a.ticks(4) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFormatOf(t *testing.T) {
	if format, err := FormatOf("a.b/Plot.SVG"); format != SVG || err != nil {
		t.Errorf("got %q, %v", format, err)
	}
	if _, err := FormatOf("plot.pdf"); err == nil {
		t.Error("a PDF was accepted")
	}
}
