package mtl

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// DataType is MTLDataType.
type DataType int

// The scalar types.
const (
	Float  DataType = 3
	Half   DataType = 16
	Int    DataType = 29
	UInt   DataType = 33
	Short  DataType = 37
	UShort DataType = 41
	Char   DataType = 45
	UChar  DataType = 49
	Bool   DataType = 53
	Long   DataType = 81
	ULong  DataType = 85
	BFloat DataType = 121
)

// Constant is a function constant that a kernel uses.
type Constant struct {
	Name  string
	Index int
	Type  DataType
	// Required is false if the kernel asks whether it is defined.
	Required bool
	// Value is for the caller to set. Nil leaves the constant undefined.
	Value []byte
}

// Parameter is a kernel's buffer or threadgroup memory. Reflection does not tell a pointer from a reference.
type Parameter struct {
	Name  string
	Index int
	// Type is that of a buffer's elements.
	Type           DataType
	Used, Writable bool
}

// Pipeline is one kernel, compiled for the device.
type Pipeline struct {
	device *Device
	id     objc.ID
	// MaxThreads is the most in one threadgroup. It falls as a kernel uses more registers.
	MaxThreads int
	// SIMDWidth is the number of threads that run in step.
	SIMDWidth int
	// StaticMemory is the size of the kernel's own threadgroup variables.
	StaticMemory         int
	Buffers, Threadgroup []Parameter
}

// Pipeline compiles the named kernel to machine code. specialize, if not nil, gives its function constants their values.
func (l *Library) Pipeline(name string, specialize func([]Constant) error) (*Pipeline, error) {
	d := l.device
	defer d.objc.Pool()()
	function := d.objc.Send(l.id, "newFunctionWithName:", uintptr(d.objc.String(name)))
	if function == 0 {
		return nil, fmt.Errorf("the library has no kernel named %s", name)
	}
	defer d.objc.Release(function)
	constants := d.constantsOf(function)
	var err error
	if specialize != nil {
		if err = specialize(constants); err != nil {
			return nil, err
		}
	}
	if len(constants) > 0 {
		if function, err = l.specialized(name, constants); err != nil {
			return nil, err
		}
		defer d.objc.Release(function)
	}

	const bindingInfo, bufferTypeInfo = 1, 2
	var reflection objc.ID
	id, err := l.askCompiler(func(failure *objc.ID) objc.ID {
		return d.newPipeline(d.device, d.objc.Selector("newComputePipelineStateWithFunction:options:reflection:error:"),
			function, bindingInfo|bufferTypeInfo, &reflection, failure)
	})
	if err != nil {
		return nil, err
	}
	p := &Pipeline{
		device: d, id: id,
		MaxThreads:   d.objc.Int(id, "maxTotalThreadsPerThreadgroup"),
		SIMDWidth:    d.objc.Int(id, "threadExecutionWidth"),
		StaticMemory: d.objc.Int(id, "staticThreadgroupMemoryLength"),
	}
	p.readParameters(reflection)
	return p, nil
}

func (d *Device) constantsOf(function objc.ID) (constants []Constant) {
	rt := d.objc
	for _, c := range rt.Items(rt.Send(rt.Send(function, "functionConstantsDictionary"), "allValues")) {
		constants = append(constants, Constant{
			Name: rt.Text(rt.Send(c, "name")), Index: rt.Int(c, "index"), Type: DataType(rt.Int(c, "type")), Required: rt.Bool(c, "required"),
		})
	}
	slices.SortFunc(constants, func(a, b Constant) int { return a.Index - b.Index })
	return constants
}

func (l *Library) specialized(name string, constants []Constant) (objc.ID, error) {
	d := l.device
	values := d.objc.Send(d.objc.Class("MTLFunctionConstantValues"), "new")
	defer d.objc.Release(values)
	for _, c := range constants {
		if c.Value != nil {
			d.setBytes(values, d.objc.Selector("setConstantValue:type:atIndex:"), unsafe.Pointer(&c.Value[0]), uint64(c.Type), uint64(c.Index))
		}
	}
	return l.askCompiler(func(failure *objc.ID) objc.ID {
		return d.newFromTwo(l.id, d.objc.Selector("newFunctionWithName:constantValues:error:"), d.objc.String(name), values, failure)
	})
}

func (p *Pipeline) readParameters(reflection objc.ID) {
	// The values of MTLBindingType and MTLBindingAccess.
	const buffer, threadgroupMemory, readOnly = 0, 1, 0
	rt := p.device.objc
	for _, b := range rt.Items(rt.Send(reflection, "bindings")) {
		parameter := Parameter{Name: rt.Text(rt.Send(b, "name")), Index: rt.Int(b, "index"), Used: rt.Bool(b, "isUsed"), Writable: rt.Int(b, "access") != readOnly}
		switch rt.Int(b, "type") {
		case buffer:
			parameter.Type = DataType(rt.Int(b, "bufferDataType"))
			p.Buffers = append(p.Buffers, parameter)
		case threadgroupMemory:
			p.Threadgroup = append(p.Threadgroup, parameter)
		}
	}
}

// Release lets go of the pipeline.
func (p *Pipeline) Release() { p.device.release(&p.id) }
