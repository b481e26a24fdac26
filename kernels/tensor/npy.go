package tensor

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
)

var numpyTypes = map[DType]string{
	F64: "<f8", F32: "<f4", F16: "<f2", I8: "|i1", U8: "|u1", I16: "<i2", U16: "<u2", I32: "<i4", U32: "<u4", I64: "<i8", U64: "<u8", Bool: "|b1",
}

// NumPyType is the type that WriteNPY gives values of d. It is F32 for one that NumPy lacks.
func (d DType) NumPyType() DType {
	if numpyTypes[d] == "" {
		return F32
	}
	return d
}

// WriteNPY writes data as a NumPy array of that shape.
func WriteNPY(w io.Writer, dtype DType, dims []int, data []byte) error {
	var shape strings.Builder
	for _, dim := range dims {
		fmt.Fprintf(&shape, "%d,", dim)
	}
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", numpyTypes[dtype.NumPyType()], shape.String())
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...)); err != nil {
		return err
	}
	if dtype.NumPyType() == dtype {
		_, err := w.Write(data)
		return err
	}
	const piece = 4096
	values, encoded := make([]float64, piece), make([]byte, F32.Bytes(piece))
	for part := range slices.Chunk(data, dtype.Bytes(piece)) {
		decoded := dtype.Decode(values, part)
		F32.Encode(encoded[:F32.Bytes(len(decoded))], decoded)
		if _, err := w.Write(encoded[:F32.Bytes(len(decoded))]); err != nil {
			return err
		}
	}
	return nil
}
