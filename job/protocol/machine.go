package protocol

// Config is what the machine's owner has set.
type Config struct {
	// CacheDir keeps compiled kernels and calibrations between jobs.
	CacheDir string `json:"cache_dir"`
	// BytecodeDir has what Python's installed packages lack of their bytecode. A runner only reads it.
	BytecodeDir string `json:"bytecode_dir,omitempty"`
	// Threads is the number of CPU threads; 0 means all cores.
	Threads int `json:"threads,omitempty"`
	// Options are settings for one back end, named like "cpu.path" or "cuda.device".
	Options map[string]string `json:"options,omitempty"`
}

// Info describes a device.
type Info struct {
	// Chip is the hardware class, such as "Apple M3 Max".
	Chip   string `json:"chip"`
	Driver string `json:"driver,omitempty"`
	// Emulated marks a stand-in, whose times mean nothing.
	Emulated bool `json:"emulated,omitempty"`
	// Untimed marks a simulator that is good only for checking answers.
	Untimed bool `json:"untimed,omitempty"`
	// FlushesCache reports whether the device can be measured cold.
	FlushesCache bool `json:"flushes_cache,omitempty"`
	// Labels are facts that machines can be selected by, such as "gpu-cores".
	Labels map[string]string `json:"labels,omitempty"`
}
