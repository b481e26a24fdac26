// Package cookbook holds only the test of docs/cookbook.md and docs/sql.md.
package cookbook
