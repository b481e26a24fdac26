package job

// The notes on a kernel's result in a round of a comparison.
const (
	// NoteTurns says where the two sides took turns. Their times then come from paired turns.
	NoteTurns = "turns"
	// NoteApart says why they were timed one after the other instead.
	NoteApart = "timed apart"
	// NoteInputs says why a kernel was timed on new inputs alone.
	NoteInputs = "inputs"
)

// MayTakeTurns reports whether s and its base are timed kernels that the farm runs itself.
func (s *Spec) MayTakeTurns() bool {
	timedKernel := func(s *Spec) bool { return s.Kind() != KindCommand && s.Timer != TimerNone }
	return s.Base != nil && timedKernel(s) && timedKernel(s.Base)
}
