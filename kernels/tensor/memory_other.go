//go:build !linux

package tensor

import (
	"errors"
	"os"
)

func preferHugePages([]byte) {}

func memoryFile(size int) (*os.File, error) {
	file, err := os.CreateTemp("", "tensor")
	if err != nil {
		return nil, err
	}
	return file, errors.Join(os.Remove(file.Name()), file.Truncate(int64(size)))
}
