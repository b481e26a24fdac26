// Package cookbook holds only the test of docs/kernels/cookbook.md and docs/kernels/sql.md.
package cookbook
