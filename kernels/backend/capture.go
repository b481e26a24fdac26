package backend

import (
	"encoding/json"
	"path/filepath"
)

// CaptureFolder is the folder, within that of a profiler's pass, in which a device leaves its own record.
const CaptureFolder = "capture"

// Pass is a profiler's pass, as a kernel that is being built needs to know it. It is zero in a measurement.
type Pass struct {
	Dir string
	// Launcher, if set, is the command that must start the kernel's process.
	Launcher []string
}

// Capturer is a GPU's Kernel that can run one iteration, and nothing else, under its vendor's profiler.
type Capturer interface {
	// Capture is given the folder of the pass.
	Capture(dir string) error
}

// PoplarReport is the variable that has Poplar profile a program, for the pass whose folder is dir.
func PoplarReport(dir string) string {
	options, _ := json.Marshal(map[string]string{ // Strings always encode.
		"autoReport.all": "true", "autoReport.outputArchive": "false", "autoReport.directory": filepath.Join(dir, CaptureFolder),
	})
	return "POPLAR_ENGINE_OPTIONS=" + string(options)
}
