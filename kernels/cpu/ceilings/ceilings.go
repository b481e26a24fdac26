// Package ceilings has the kernels that measure the most a CPU can compute and read.
package ceilings

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// streams is the number of rows that sumStreams reads at once.
const streams = 4

// routines is the inner loops of one path.
type routines struct {
	chains     func(y, x *float32, n, steps int, factor, addend float32)
	sumStreams func(sums, x *float32, strideBytes, n int)
}

var paths = map[isa.Path]routines{isa.Portable: {chainsPortable, sumStreamsPortable}}

// PeakFLOPs returns a function that solves p once.
func PeakFLOPs(path isa.Path, threads *pool.Pool, p *op.PeakFLOPs) func() {
	const piece = op.PeakLaneMultiple
	chains, x, y := paths[path].chains, p.X.F32(), p.Y.F32()
	body := func(_, i int) { chains(&y[i*piece], &x[i*piece], piece, p.Steps, p.Factor, p.Addend) }
	return func() { threads.For(len(x)/piece, body) }
}

// ReadBandwidth returns a function that solves p once.
func ReadBandwidth(path isa.Path, threads *pool.Pool, p *op.ReadBandwidth) func() {
	const rowLen, rowsAPiece = op.BandwidthRowLen, 8 * streams
	sumStreams, x, sums := paths[path].sumStreams, p.X.F32(), p.Sums.F32()
	body := func(_, piece int) {
		row, end := piece*rowsAPiece, min(len(sums), (piece+1)*rowsAPiece)
		for ; row+streams <= end; row += streams {
			sumStreams(&sums[row], &x[row*rowLen], 4*rowLen, rowLen)
		}
		for ; row < end; row++ {
			var parts [streams]float32
			sumStreams(&parts[0], &x[row*rowLen], 4*rowLen/streams, rowLen/streams)
			sums[row] = parts[0] + parts[1] + parts[2] + parts[3]
		}
	}
	return func() { threads.For((len(sums)+rowsAPiece-1)/rowsAPiece, body) }
}

func chainsPortable(y, x *float32, n, steps int, factor, addend float32) {
	ys, xs := unsafe.Slice(y, n), unsafe.Slice(x, n)
	for i := 0; i < n; i += 12 {
		v := xs[i : i+12]
		a, b, c, d, e, f, g, h, j, k, l, m := v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10], v[11]
		for range steps {
			a, b, c, d = a*factor+addend, b*factor+addend, c*factor+addend, d*factor+addend
			e, f, g, h = e*factor+addend, f*factor+addend, g*factor+addend, h*factor+addend
			j, k, l, m = j*factor+addend, k*factor+addend, l*factor+addend, m*factor+addend
		}
		copy(ys[i:], []float32{a, b, c, d, e, f, g, h, j, k, l, m})
	}
}

func sumStreamsPortable(sums, x *float32, strideBytes, n int) {
	for stream := range streams {
		row := unsafe.Slice((*float32)(unsafe.Add(unsafe.Pointer(x), stream*strideBytes)), n)
		var a, b, c, d float32
		for ; len(row) >= 8; row = row[8:] {
			a, b, c, d = a+(row[0]+row[4]), b+(row[1]+row[5]), c+(row[2]+row[6]), d+(row[3]+row[7])
		}
		unsafe.Slice(sums, streams)[stream] = a + b + c + d
	}
}
