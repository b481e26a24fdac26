package backend

// Stirrer is a Kernel that can change its inputs between the calls of a batch. One whose code can read a clock should be.
type Stirrer interface {
	// RunStirred is Run, with the stores of s straight before each call, after any update in place has been undone.
	RunStirred(s Stir) (Elapsed, error)
}

// Stir is a batch of calls, and what is stored in the inputs between them. The last call has the inputs that were pushed.
type Stir struct {
	Calls int
	// Patches may overlap, so they are stored in order.
	Patches []Patch
}

// Patch is Count pieces of a tensor, each of Width bytes. The first is At bytes into the data, and the others follow Stride apart.
type Patch struct {
	// Tensor is an index into the task's set.
	Tensor, At, Stride, Width, Count int
	// Values has one version of all the pieces after another.
	Values []byte
	// Versions has, for each call, the number of the version to store before it. They count from 1, and 0 stores nothing.
	Versions []int
}

// Size is the number of bytes in one version.
func (p Patch) Size() int { return p.Width * p.Count }
