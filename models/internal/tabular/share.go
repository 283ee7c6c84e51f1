package tabular

import "github.com/seawhip/seawhip/dataset"

// Share copies each step's results to the rows of a series that were averaged into it.
func (b Block) Share(series *dataset.Series) {
	for _, values := range b.values {
		series.Share(values)
	}
}
