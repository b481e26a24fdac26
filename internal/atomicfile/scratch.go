package atomicfile

import "os"

// Scratch opens a file in dir that has no name, so that not even a kill leaves it behind. An empty dir is the system's.
func Scratch(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "kfarm-scratch-")
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}
