package ssm

import (
	"testing"

	"github.com/seawhip/seawhip/internal/dense"
	"github.com/seawhip/seawhip/models/internal/tabular"
)

func TestALongGapDoesNotMakeALongWindow(t *testing.T) {
	x := dense.View(tabular.Missing(3*mostWindowRows), 3*mostWindowRows, 1)
	if end := afterObserving(x, 0, windowSteps); end != mostWindowRows {
		t.Errorf("the first window has %d rows", end)
	}
}
