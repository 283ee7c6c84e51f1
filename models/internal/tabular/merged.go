package tabular

import "github.com/seawhip/seawhip/dataset"

// FillMerged copies each step's results to the rows of a series that were averaged into it.
func (b Block) FillMerged(series *dataset.Series) {
	for _, values := range b.values {
		series.FillMerged(values)
	}
}
