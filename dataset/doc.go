// Package dataset turns users' files into named columns and sequences, and
// results back into files.
//
// [ReadFile] reads text tables as people, spreadsheets, loggers and agencies save them,
// and NumPy arrays. Importing the packages xlsx and parquet adds those formats.
// docs/files.md states the rules.
//
// A [Table] keeps each cell as it came, and a column becomes
// numbers, identifiers or times only when it is asked for as such. So 01001
// stays 01001, and a fault in a column that nobody uses does no harm.
//
// An [Encoder] turns columns into a matrix of features, and [Split] groups rows
// into sequences on a regular time axis. Both give values that a model can save
// as JSON and apply to later tables. [Results] and [Table.WriteFile] lead back out.
//
// Errors name the file, the line and the column. Where a file could mean two
// things, the error names the field of [Options] that settles it.
package dataset
