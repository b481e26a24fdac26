package host

// KeepAwake does nothing on Linux, where a server does not sleep for want of input.
func KeepAwake() (release func(), err error) { return func() {}, nil }
