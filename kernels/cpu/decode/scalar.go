package decode

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// scalar does each step in plain f32 loops. Its products widen the weights, and quantize nothing.
type scalar struct {
	op.DecodeShape
	memory
	threads           *pool.Pool
	widened, gate, up []float32
	// weights is each thread's softmax.
	weights [][]float32
}

// Scalar returns the plain steps, with scratch bytes for what passes between them.
func Scalar(threads *pool.Pool, shape op.DecodeShape, scratch int) gpu.DecodeSteps {
	s := &scalar{
		DecodeShape: shape, memory: make(memory, scratch), threads: threads,
		widened: make([]float32, shape.Hidden), gate: make([]float32, shape.Intermediate), up: make([]float32, shape.Intermediate),
	}
	for range threads.Threads() {
		s.weights = append(s.weights, make([]float32, shape.Positions()))
	}
	return s
}

func (s *scalar) norm(y, x []float32, weights gpu.Address) {
	scaleByWeights(y, x, s.floats(weights, len(x)), normFactor(dot(x, x), len(x)))
}

func (s *scalar) RMSNorm(y, x, weights gpu.Address) {
	s.norm(s.floats(y, s.Hidden), s.floats(x, s.Hidden), weights)
}

func (s *scalar) ResidualAdd(sum, x, branch gpu.Address) {
	addVectors(s.floats(sum, s.Hidden), s.floats(x, s.Hidden), s.floats(branch, s.Hidden))
}

func (s *scalar) ResidualNormQ8(sum, quantized, x, branch, weights gpu.Address) {
	s.ResidualAdd(sum, x, branch)
	s.norm(s.widened, s.floats(sum, s.Hidden), weights)
	quantizeBlocks(s.blocks(quantized, s.Hidden), s.widened)
}

func (s *scalar) Copy(y, x gpu.Address) { copyOnPool(s.threads, s.floats(y, 1), s.floats(x, 1)) }

// multiply sets y to weights·x, where dot multiplies x by one row.
func (s *scalar) multiply(y, x []float32, weights gpu.Address, dot func(row []byte, x []float32) float32) {
	rows, rowBytes := s.bytes(weights), weights.Tensor.DType.Bytes(len(x))
	s.threads.For(len(y), func(_, i int) { y[i] = dot(rows[i*rowBytes:][:rowBytes], x) })
}

func (s *scalar) Project(y, x, weights gpu.Address, outputs, inputs int) {
	s.multiply(s.floats(y, outputs), s.floats(x, inputs), weights, dotRowQ4K)
}

func (s *scalar) FFN(y, quantized, gate, up, down gpu.Address) {
	for i, block := range s.blocks(quantized, s.Hidden) {
		for j, q := range block.Quants {
			s.widened[i*groupLen+j] = tensor.HalfToFloat(block.Scale) * float32(q)
		}
	}
	s.multiply(s.gate, s.widened, gate, dotRowQ40)
	s.multiply(s.up, s.widened, up, dotRowQ40)
	geglu(s.gate, s.up)
	s.multiply(s.floats(y, s.Hidden), s.gate, down, dotRowQ40)
}

func dotRowQ40(row []byte, x []float32) (sum float32) {
	for i, block := range tensor.As[tensor.BlockQ40](row) {
		var blockSum float32
		values := (*[groupLen]float32)(x[i*groupLen:])
		for j, pair := range block.Quants {
			blockSum += float32(int(pair&15)-8)*values[j] + float32(int(pair>>4)-8)*values[j+halfLen]
		}
		sum += tensor.HalfToFloat(block.Scale) * blockSum
	}
	return sum
}

func dotRowQ4K(row []byte, x []float32) (sum float32) {
	for i, block := range tensor.As[tensor.BlockQ4K](row) {
		scales, mins := block.Groups()
		for group := range stretchGroups {
			step, offset := tensor.HalfToFloat(block.Scale)*float32(scales[group]), tensor.HalfToFloat(block.MinScale)*float32(mins[group])
			for j, pair := range block.Quants[group/2*groupLen:][:groupLen] {
				sum += (step*float32(pair>>(group&1*4)&15) - offset) * x[i*stretchLen+group*groupLen+j]
			}
		}
	}
	return sum
}

func (s *scalar) Attend(y, keys, values, qkv gpu.Address) {
	c := s.appendToCache(s.DecodeShape, keys, values, qkv)
	s.threads.For(s.Heads, func(thread, head int) {
		query, out := c.queries[head*s.HeadDim:][:s.HeadDim], s.floats(y, s.QWidth())[head*s.HeadDim:][:s.HeadDim]
		weights, kvHead := s.weights[thread], head/s.Group()
		for position := range weights {
			weights[position] = float32(s.AttentionScale()) * dot(query, c.keys[s.CacheAt(0, kvHead, position):])
		}
		largest, total := slices.Max(weights), 0.0
		for position, logit := range weights {
			weights[position] = float32(math.Exp(float64(logit - largest)))
			total += float64(weights[position])
		}
		clear(out)
		for position, weight := range weights {
			addScaled(out, weight/float32(total), c.values[s.CacheAt(0, kvHead, position):])
		}
	})
}
