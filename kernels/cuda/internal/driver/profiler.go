package driver

// StartProfiler has a profiler that is attached record the launches until StopProfiler.
func (c *Context) StartProfiler() error { return c.lib.Call("cuProfilerStart") }

// StopProfiler ends what StartProfiler began.
func (c *Context) StopProfiler() error { return c.lib.Call("cuProfilerStop") }
