// Package sparse factorises symmetric positive definite matrices on a fixed pattern.
//
// A [Pattern] does the symbolic work once. If every pair lies near the diagonal, the
// factor is a banded LDLᵀ. Otherwise the nodes are put in approximate minimum degree
// order, and the factor is a supernodal Cholesky factor whose panels are dense blocks.
//
// A [Solver] does the numeric work. It allocates only while its scratch memory grows,
// and divides work into tasks by the pattern alone, so that the bits of a result do
// not depend on the number of threads.
package sparse
