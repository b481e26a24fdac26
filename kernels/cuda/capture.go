package cuda

// Capture implements backend.Capturer. It makes plain launches where it can, and leaves out the resets and the timer's own.
func (k *kernel) Capture(string) error {
	iteration := func() error { return inOrder(k.queues...) }
	if k.onHost {
		iteration = k.queueOne
	}
	return k.device.do(func() error {
		return inOrder(k.queueReset, k.context.Wait, k.context.StartProfiler, iteration, k.context.Wait, k.context.StopProfiler)
	})
}
