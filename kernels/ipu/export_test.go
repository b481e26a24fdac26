package ipu

import "github.com/kernelfarm/kernelfarm/kernels/backend"

// RunnerOf compiles an open device's runner and returns its path.
func RunnerOf(d backend.Device) (string, error) {
	path, _, err := d.(*device).compiledRunner()
	return path, err
}
