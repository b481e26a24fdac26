package api

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"

	"github.com/kernelfarm/kernelfarm/job"
)

const (
	// MaxInlineResultBytes is the largest result that travels through Temporal. A worker uploads a larger one.
	MaxInlineResultBytes = 32 << 10
	// MaxUploadBytes holds both sides of a comparison's round.
	MaxUploadBytes = 2*job.MaxPartsBytes + 1<<20
)

// Upload is a job's result as gzipped JSON.
type Upload []byte

// PackResult returns nil for a result that is small enough to travel as it is.
func PackResult(result job.Result) (Upload, error) {
	encoded, err := json.Marshal(result)
	if err != nil || len(encoded) <= MaxInlineResultBytes {
		return nil, err
	}
	// The level is valid, and a buffer takes every write.
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(encoded)
	err = w.Close()
	return packed.Bytes(), err
}

// Digest is what the result's stub calls it.
func (u Upload) Digest() string { return fmt.Sprintf("%x", sha256.Sum256(u)) }

// Result undoes PackResult.
func (u Upload) Result() (result job.Result, err error) {
	r, err := gzip.NewReader(bytes.NewReader(u))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(r, MaxUploadBytes)).Decode(&result)
	}
	return result, err
}
