package metal

import "github.com/kernelfarm/kernelfarm/kernels/backend"

// Load implements backend.Device.
func (d *device) Load(backend.Task) (backend.Plan, error) {
	return backend.Plan{}, backend.NoTool("this runner cannot load Metal yet")
}
