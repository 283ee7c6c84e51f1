// Package gradcheck checks the gradient of an objective.
//
// [Check] compares it with finite differences, and [Compare] with a gradient
// derived by hand. [CheckHessian] checks second derivatives. Each is one call in a test, and its error holds a table of
// the disagreements, worst first:
//
//	if _, err := gradcheck.Check(objective, nil); err != nil {
//		t.Fatal(err)
//	}
//
// Two values agree if they differ by no more than a relative tolerance plus the
// uncertainty of the reference. That uncertainty is measured, so neither a badly
// scaled cost nor a gradient near zero raises a false alarm.
package gradcheck
