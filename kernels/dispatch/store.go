package dispatch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

// storeVersion retires stored calibrations when the way of making them changes.
const storeVersion = 1

// pairing is what a calibration holds for. A change to any of it calls for a new one.
type pairing struct {
	Version    int    `json:"version"`
	CPU        string `json:"cpu"`
	CPUPath    string `json:"cpu_path"`
	CPUThreads int    `json:"cpu_threads"`
	GPU        string `json:"gpu"`
	GPUDriver  string `json:"gpu_driver"`
}

// store is the file of one pairing's calibration.
type store struct {
	dir     string
	pairing pairing
}

type storedCalibration struct {
	Pairing pairing `json:"pairing"`
	calibration
}

func (s store) path() string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%#v", s.pairing))
	return filepath.Join(s.dir, fmt.Sprintf("crossover-%x.json", hash[:8]))
}

// load treats a damaged file as none: calibrating again takes a second or two, and replaces it.
func (s store) load() (c calibration, ok bool) {
	var stored storedCalibration
	content, err := os.ReadFile(s.path())
	if err != nil || json.Unmarshal(content, &stored) != nil {
		return calibration{}, false
	}
	return stored.calibration, stored.Pairing == s.pairing && len(stored.Probes) > 0
}

func (s store) save(c calibration) error {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	return atomicfile.WriteJSON(s.path(), storedCalibration{s.pairing, c})
}
