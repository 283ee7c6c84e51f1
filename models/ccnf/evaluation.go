package ccnf

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/seawhip/seawhip/dataset"
	"github.com/seawhip/seawhip/models/ccnf/internal/score"
)

// Evaluation says how well labels were predicted that had not been trained on.
type Evaluation struct {
	Scores []Score `json:"scores"`
	// Folds is the number of folds, if there were any. With ByNode they
	// were of nodes, each predicted given the labels of the other folds.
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

func newScore(target, method string, f score.Figures) Score {
	return Score{
		Target: target, Method: method, Labels: f.Labels, RMSE: f.RMSE, Pearson: f.Pearson,
		SequencePearson: f.SequencePearson, LogLikelihood: f.LogLikelihood, Coverage: f.Coverage,
	}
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
