package job

// Facts are what a kernel's compiler and device tell at no cost. They are never judged, but a comparison shows those that changed.
type Facts map[string]float64

// For a kernel of several launches, each is the worst of them, but FactCodeBytes is their sum.
const (
	FactRegisters   = "registers"
	FactSpillBytes  = "spill_bytes"
	FactSharedBytes = "shared_bytes"
	// FactDynamicSharedBytes is the part of FactSharedBytes that the launch asks for.
	FactDynamicSharedBytes = "dynamic_shared_bytes"
	// FactOccupancy is the share of the device's threads that can be resident, from 0 to 1.
	FactOccupancy = "occupancy"
	// FactLargestThreadgroup is the most threads that the compiled kernel allows in one.
	FactLargestThreadgroup = "largest_threadgroup"
	FactSIMDWidth          = "simd_width"
	FactCodeBytes          = "code_bytes"
	// FactTensorBytes is the part of an IPU's memory that holds the operands.
	FactTensorBytes = "tensor_bytes"
	// FactWatts is the device's power while it ran, and FactJoules its energy for one iteration.
	FactWatts  = "watts"
	FactJoules = "joules"
)
