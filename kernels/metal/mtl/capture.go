package mtl

import (
	"errors"
	"fmt"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// traceDocument is MTLCaptureDestinationGPUTraceDocument.
const traceDocument = 2

// Capture records the device's commands in a .gputrace at path, until stop is called.
func (d *Device) Capture(path string) (stop func(), err error) {
	rt := d.objc
	defer rt.Pool()()
	manager := rt.Send(rt.Class("MTLCaptureManager"), "sharedCaptureManager")
	if !rt.Bool(manager, "supportsDestination:", traceDocument) {
		return nil, errors.New("this Mac's Metal does not write traces, although MTL_CAPTURE_ENABLED asks for them")
	}
	descriptor := rt.Send(rt.Class("MTLCaptureDescriptor"), "new")
	defer rt.Release(descriptor)
	rt.Send(descriptor, "setCaptureObject:", uintptr(d.device))
	rt.Send(descriptor, "setDestination:", traceDocument)
	rt.Send(descriptor, "setOutputURL:", uintptr(rt.Send(rt.Class("NSURL"), "fileURLWithPath:", uintptr(rt.String(path)))))

	var start func(_ objc.ID, _ objc.Selector, descriptor objc.ID, failure *objc.ID) bool
	rt.BindSend(&start)
	var failure objc.ID
	if !start(manager, rt.Selector("startCaptureWithDescriptor:error:"), descriptor, &failure) {
		return nil, fmt.Errorf("starting Metal's capture: %w", d.readError(failure))
	}
	return func() {
		defer rt.Pool()()
		rt.Send(manager, "stopCapture")
	}, nil
}
