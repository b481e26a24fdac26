package metal

import (
	"os"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// Capture implements backend.Capturer.
func (k *kernel) Capture(dir string) error {
	folder := filepath.Join(dir, backend.CaptureFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	stop, err := k.device.gpu.Capture(filepath.Join(folder, "kernel.gputrace"))
	if err != nil {
		return err
	}
	defer stop()
	_, err = k.Run(1)
	return err
}
