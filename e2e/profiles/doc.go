// Package profiles plants causes of slowdowns, and tests that facts and profiles name them. It stands apart from the
// other tests of the built program so that its own binary is small enough to carry to a machine with a GPU.
package profiles
