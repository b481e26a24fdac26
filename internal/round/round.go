// Package round does whole-number arithmetic on sizes, which are never negative.
package round

// Pieces is how many pieces of the given size cover n.
func Pieces(n, size int) int { return (n + size - 1) / size }

// Up is the first multiple of size that is not below n.
func Up(n, size int) int { return Pieces(n, size) * size }
