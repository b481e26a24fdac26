package ipu

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"github.com/kernelfarm/kernelfarm/job"
)

// readFacts takes the code from the serialized executable, which the IPU Model has none of. Poplar tells all of a graph's
// memory only in a profile.
func (k *kernel) readFacts(executable string) {
	k.facts = job.Facts{}
	for _, t := range k.tensors {
		k.facts[job.FactTensorBytes] += float64(t.Size())
	}
	file, err := os.Open(executable)
	if err != nil {
		return
	}
	defer file.Close()
	hash := sha256.New()
	if size, err := io.Copy(hash, file); err == nil {
		k.facts[job.FactCodeBytes], k.code = float64(size), fmt.Sprintf("%x", hash.Sum(nil)[:16])
	}
}
