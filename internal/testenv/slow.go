package testenv

import "testing"

// Slow leaves a test out under -short, which is to take less than a minute in all.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}
