// Package objects keeps named runs of bytes in a directory or an S3-compatible bucket.
package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// Store is a place for objects, whose names are paths with slashes.
type Store interface {
	// Put stores size bytes durably. If it fails, a part may be left under the name.
	Put(ctx context.Context, name string, size int64, content io.Reader) error
	// Open reads from an offset before the object's end. It returns fs.ErrNotExist if there is no such object.
	Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	// Remove does nothing if there is no such object.
	Remove(ctx context.Context, name string) error
	// String is the location, without credentials.
	String() string
}

// ErrNoRoom means that an object was refused for want of space.
var ErrNoRoom = errors.New("the farm's store has no room")

// At takes a directory, or s3://BUCKET/PREFIX. It touches neither, and gives nil for an empty location.
func At(location string) (Store, error) {
	switch {
	case location == "":
		return nil, nil
	case strings.HasPrefix(location, "s3://"):
		return openBucket(location)
	case strings.Contains(location, "://"):
		return nil, errors.New("the store must be a directory, or s3://BUCKET/PREFIX?endpoint=URL")
	}
	path, err := filepath.Abs(location)
	if err != nil {
		return nil, fmt.Errorf("the store %s: %w", location, err)
	}
	return directory(path), nil
}
