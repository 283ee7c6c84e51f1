package ccnf

import (
	"cmp"
	"testing"

	"github.com/seawhip/seawhip/models/internal/expect"
)

func TestParseEdges(t *testing.T) {
	for spec, want := range map[string]string{
		"lag:24": "", "grid:axes": "", "grid:diagonals": "", "grid:rays:5-6": "", `file:C:\data\e.csv`: "", "knn:5:x,y": "", "rbf:0.5:a b": "",
		" LAG: 2": "lag:2", "grid:rays:3": "grid:rays:3-3", "knn:2: x , y": "knn:2:x,y",
	} {
		if got := expect.Must(ParseEdges(spec))(t).String(); got != cmp.Or(want, spec) {
			t.Errorf("%q reads as %q", spec, got)
		}
	}
	for spec, want := range map[string]string{
		"": "want lag:K", "chain": "want lag:K", "grid": "want lag:K", "own:0": "want lag:K", "links:a": "want lag:K",
		"lag": "whole number", "lag:1.5": "whole number", "lag:0": "at least 1", "knn:-1:x": "at least 1", "grid:axes:2": "nothing may follow",
		"grid:rays:3-2": "A ≤ B", "grid:rays:1-99999": "B ≤ 1000", "grid:rays": "whole number", "file:": "path is missing",
		"knn:3": "needs the columns", "rbf:x,y": "not a number", "rbf:0:x": "positive", "rbf:NaN:x": "positive", "rbf:Inf:x": "finite",
	} {
		_, err := ParseEdges(spec)
		expect.Error(t, err, want, spec)
	}
}
