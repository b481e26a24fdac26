//go:build !linux

package chaos

import "testing"

type disk struct{ mounted bool }

func newDisk(t *testing.T, _ string) *disk {
	t.Skip("the fault test needs Linux to fill a disk safely")
	return nil
}

func (*disk) fill(int) (free func()) { return nil }
