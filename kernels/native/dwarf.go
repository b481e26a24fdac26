package native

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"debug/macho"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// readSignatures finds what the debugging information of files says of each launch's entry.
func readSignatures(files []string, launches []backend.Launch) []*signature {
	signatures := make([]*signature, len(launches))
	for _, file := range files {
		if !slices.Contains(signatures, nil) {
			break
		}
		if data := openDWARF(file); data != nil {
			debugInfo{data}.fill(signatures, launches)
		}
	}
	return signatures
}

// openDWARF returns nil for a file that has none.
func openDWARF(file string) (data *dwarf.Data) {
	if f, err := elf.Open(file); err == nil {
		defer f.Close()
		data, _ = f.DWARF()
	} else if f, err := macho.Open(file); err == nil {
		defer f.Close()
		data, _ = f.DWARF()
	}
	return data
}

type debugInfo struct{ *dwarf.Data }

func (d debugInfo) fill(signatures []*signature, launches []backend.Launch) {
	for r := d.Reader(); slices.Contains(signatures, nil); {
		e, err := r.Next()
		if e == nil || err != nil {
			return
		}
		if e.Tag != dwarf.TagCompileUnit && e.Tag != dwarf.TagNamespace {
			r.SkipChildren()
		}
		for i, l := range launches {
			switch name := nameOf(e); {
			case signatures[i] != nil:
			case e.Tag == dwarf.TagVariable && name == entrySymbol(i):
				signatures[i] = d.signatureOf(d.resolve(d.follow(d.resolve(d.follow(d.origin(e))))))
			// A library's own record serves if it is a definition with a C name. Assembly, and -g1, record no parameters.
			case e.Tag == dwarf.TagSubprogram && name == l.Entry && e.Val(dwarf.AttrExternal) != nil &&
				e.Val(dwarf.AttrDeclaration) == nil && e.Val(dwarf.AttrLinkageName) == nil:
				if s := d.signatureOf(e); s != nil && len(s.Parameters) > 0 {
					signatures[i] = s
				}
			}
		}
	}
}

func nameOf(e *dwarf.Entry) string {
	name, _ := e.Val(dwarf.AttrName).(string)
	return name
}

// at returns the entry that an attribute refers to, or nil.
func (d debugInfo) at(e *dwarf.Entry, attribute dwarf.Attr) *dwarf.Entry {
	if e == nil {
		return nil
	}
	offset, ok := e.Val(attribute).(dwarf.Offset)
	if !ok {
		return nil
	}
	r := d.Reader()
	r.Seek(offset)
	target, _ := r.Next()
	return target
}

// follow returns the type of e, or the one that e is made of. It is nil for void.
func (d debugInfo) follow(e *dwarf.Entry) *dwarf.Entry { return d.at(e, dwarf.AttrType) }

func (d debugInfo) origin(e *dwarf.Entry) *dwarf.Entry {
	return cmp.Or(d.at(e, dwarf.AttrAbstractOrigin), e)
}

var qualifiers = []dwarf.Tag{dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType}

// resolve looks through qualifiers and typedefs.
func (d debugInfo) resolve(e *dwarf.Entry) *dwarf.Entry {
	for e != nil && (e.Tag == dwarf.TagTypedef || slices.Contains(qualifiers, e.Tag)) {
		e = d.follow(e)
	}
	return e
}

// signatureOf returns nil for a declaration such as "void f()", which leaves the parameters open.
func (d debugInfo) signatureOf(function *dwarf.Entry) *signature {
	if function == nil || function.Tag != dwarf.TagSubprogram && function.Tag != dwarf.TagSubroutineType {
		return nil
	}
	s := new(signature)
	if result := d.follow(function); d.resolve(result) != nil {
		s.Returns = new(d.describe(result))
	}
	r := d.Reader()
	r.Seek(function.Offset)
	_, err := r.Next()
	for function.Children && err == nil {
		var e *dwarf.Entry
		if e, err = r.Next(); e == nil || e.Tag == 0 {
			break
		}
		r.SkipChildren()
		switch {
		case e.Tag == dwarf.TagFormalParameter:
			s.Parameters = append(s.Parameters, d.describe(d.follow(d.origin(e))))
		case e.Tag == dwarf.TagUnspecifiedParameters && s.Parameters == nil:
			return nil
		case e.Tag == dwarf.TagUnspecifiedParameters:
			s.Parameters = append(s.Parameters, cType{Name: "..."})
		}
	}
	return s
}

func (d debugInfo) describe(e *dwarf.Entry) cType {
	if e == nil {
		return cType{Name: "void", Opaque: true}
	}
	c := cType{Opaque: true}
	switch e.Tag {
	case dwarf.TagBaseType:
		c = cType{Number: numberOf(e)}
	case dwarf.TagPointerType, dwarf.TagReferenceType:
		target := d.element(d.follow(e))
		c = cType{Name: target.Name + map[bool]string{false: "&", true: "*"}[e.Tag == dwarf.TagPointerType], Target: &target}
	case dwarf.TagTypedef, dwarf.TagEnumerationType, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		c = d.describe(d.follow(e))
	}
	c.Name = cmp.Or(nameOf(e), c.Name, "struct")
	return c
}

// element describes what a pointer points to, which for an array or a vector is its elements.
func (d debugInfo) element(e *dwarf.Entry) cType {
	const attrVector dwarf.Attr = 0x2107
	array := d.resolve(e)
	if array == nil || array.Tag != dwarf.TagArrayType {
		return d.describe(e)
	}
	c := d.element(d.follow(array))
	c.Opaque = c.Opaque || array.Val(attrVector) != nil && c.Number.IsInteger()
	return c
}

func numberOf(base *dwarf.Entry) tensor.DType {
	// The values of DW_AT_encoding.
	const boolean, float, signed, signedChar, unsigned, unsignedChar = 2, 4, 5, 6, 7, 8
	encoding, _ := base.Val(dwarf.AttrEncoding).(int64)
	size, _ := base.Val(dwarf.AttrByteSize).(int64)
	prefix := map[int64]string{float: "f", signed: "i", signedChar: "i", unsigned: "u", unsignedChar: "u"}[encoding]
	switch name := fmt.Sprint(prefix, 8*size); {
	case encoding == boolean:
		return tensor.Bool
	case strings.Contains(nameOf(base), "bf16"):
		return tensor.BF16
	case slices.Contains(tensor.Names(), name):
		return tensor.DType(name)
	}
	return ""
}
