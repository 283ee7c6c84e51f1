package ccnf

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"

	"github.com/seawhip/seawhip/dataset"
)

// Evaluation says how well labels were predicted that had not been trained on.
type Evaluation struct {
	Scores []Score `json:"scores"`
	// Folds is the number of folds of a cross-validation, and else 0. With ByNode there was one
	// sequence, so the folds were of nodes, each predicted given the labels of the other folds.
	Folds  int  `json:"folds,omitempty"`
	ByNode bool `json:"by_node,omitempty"`
	// Prediction holds the model's predictions for a table; it is nil for sequences.
	Prediction *TablePrediction `json:"-"`
	// Notes says in plain words what the user should know of a cross-validation's fits.
	Notes []string `json:"notes,omitempty"`
}

// Score is the figures of one method on one target.
type Score struct {
	Target string `json:"target"`
	Method string `json:"method"` // "ccnf" or "ccrf", "edge-free", "ridge"
	Labels int    `json:"labels"`

	RMSE float64 `json:"rmse"`
	// Pearson is the correlation of means and labels, pooled. SequencePearson is its mean over
	// the sequences whose labels vary. The correlation with a constant counts as 0.
	Pearson         float64 `json:"pearson"`
	SequencePearson float64 `json:"sequence_pearson"`
	// LogLikelihood is the joint log density of the labels, over their number.
	LogLikelihood float64 `json:"log_likelihood"`
	// Coverage is the share of the labels that lie in their intervals.
	Coverage float64 `json:"coverage"`
}

func methodName(ccrf bool) string {
	if ccrf {
		return "ccrf"
	}
	return "ccnf"
}

// heldOut is the predictions of some labels, and their joint log density.
type heldOut struct {
	Prediction
	logLikelihood float64
}

// holdOut predicts the labels y. If given is not nil it holds those of them that are known.
func (q *query) holdOut(t *target, y, given []float64) (*heldOut, error) {
	p, err := q.predictEither(t, given, given != nil)
	if err != nil {
		return nil, err
	}
	all, err := q.logLikelihood(t, y)
	if err != nil {
		return nil, err
	}
	known, err := q.logLikelihood(t, given)
	return &heldOut{*p, all - known}, err
}

func (q *query) predictEither(t *target, y []float64, given bool) (*Prediction, error) {
	if given {
		return q.predictGiven(t, y)
	}
	return q.predict(t)
}

// score compares h with the labels of the sequences that begin at starts. The level is checked.
func (h *heldOut) score(target, method string, y []float64, starts []int, level float64) Score {
	reach, _ := intervalReach(level)
	s := Score{Target: target, Method: method}
	var labels, means []float64
	varying := 0
	for i, end := range starts[1:] {
		first := len(labels)
		for row := starts[i]; row < end; row++ {
			if math.IsNaN(y[row]) {
				continue
			}
			labels, means = append(labels, y[row]), append(means, h.Mean[row])
			miss := y[row] - h.Mean[row]
			if s.RMSE += miss * miss; math.Abs(miss) <= reach*h.SD[row] {
				s.Coverage++
			}
		}
		if spread(labels[first:]) {
			s.SequencePearson += pearson(labels[first:], means[first:])
			varying++
		}
	}
	n := float64(len(labels))
	s.Labels, s.RMSE, s.Coverage, s.LogLikelihood = len(labels), math.Sqrt(s.RMSE/n), s.Coverage/n, h.logLikelihood/n
	s.Pearson, s.SequencePearson = pearson(labels, means), s.SequencePearson/float64(max(varying, 1))
	return s
}

// spread reports whether the values differ by more than rounding.
func spread(values []float64) bool {
	if len(values) < 2 {
		return false
	}
	mean, sd := stat.PopMeanStdDev(values, nil)
	return varies(sd, mean)
}

func pearson(a, b []float64) float64 {
	if !spread(a) || !spread(b) {
		return 0
	}
	return stat.Covariance(a, b, nil) / stat.StdDev(a, nil) / stat.StdDev(b, nil)
}

// String lays the scores out in aligned columns.
func (e *Evaluation) String() string {
	var text strings.Builder
	if e.ByNode {
		fmt.Fprintf(&text, "%d folds of nodes, each predicted given the other labels\n", e.Folds)
	} else if e.Folds > 0 {
		fmt.Fprintf(&text, "%d folds of whole sequences\n", e.Folds)
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "target\tmethod\tlabels\tRMSE\tr\tr by sequence\tlog-likelihood\tcoverage")
	for _, s := range e.Scores {
		fmt.Fprintf(table, "%s\t%s\t%d\t%.4g\t%.3f\t%.3f\t%.4f\t%.3f\n",
			s.Target, s.Method, s.Labels, s.RMSE, s.Pearson, s.SequencePearson, s.LogLikelihood, s.Coverage)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return strings.TrimSpace(text.String() + strings.Join(e.Notes, "\n"))
}

// Table returns the scores as a table, whose columns are named as in JSON.
func (e *Evaluation) Table() (*dataset.Table, error) {
	names := []string{"labels", "rmse", "pearson", "sequence_pearson", "log_likelihood", "coverage"}
	numbers := make([][]float64, len(names))
	var targets, methods []string
	for _, s := range e.Scores {
		targets, methods = append(targets, s.Target), append(methods, s.Method)
		for j, v := range []float64{float64(s.Labels), s.RMSE, s.Pearson, s.SequencePearson, s.LogLikelihood, s.Coverage} {
			numbers[j] = append(numbers[j], v)
		}
	}
	columns := []*dataset.Column{dataset.Texts("target", targets), dataset.Texts("method", methods)}
	for j, name := range names {
		columns = append(columns, dataset.Numbers(name, numbers[j]))
	}
	return dataset.New(columns...)
}
