package macos

// Sysctl reads a 32-bit value of the kernel's.
type Sysctl func(name string) (uint32, error)

// AvailableMemory is what the kernel reckons that it can give, of total bytes, or 0 if it does not tell.
// That is far more than the free and inactive pages, since it compresses what other programs hold.
func (read Sysctl) AvailableMemory(total int64) int64 {
	percent, err := read("kern.memorystatus_level")
	if err != nil {
		return 0
	}
	return total * int64(min(percent, 100)) / 100
}

// MemoryPressure is "warning" or "critical" while the Mac compresses or swaps memory to get by, and otherwise empty.
func (read Sysctl) MemoryPressure() string {
	level, _ := read("kern.memorystatus_vm_pressure_level") // An unknown level is no pressure.
	return map[uint32]string{2: "warning", 4: "critical"}[level]
}
