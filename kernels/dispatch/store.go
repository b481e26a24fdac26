package dispatch

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

// save renames a whole file into place, so that a runner killed halfway leaves the old one.
func (s store) save(c calibration) error {
	content, err := json.MarshalIndent(storedCalibration{s.pairing, c}, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.dir, "partial-*")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), s.path())
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
