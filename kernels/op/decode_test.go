package op

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func TestDecodeReferencesMatchPyTorch(t *testing.T) {
	var vectors struct {
		Norm struct {
			Eps, Offset  float64
			X, Weight, Y []float64
		} `json:"rms_norm"`
		GEGLU struct{ Gate, Up, Y []float64 } `json:"geglu_tanh"`
	}
	readPyTorchVectors(t, &vectors)
	require.Equal(t, []float64{RMSNormEpsilon, 1}, []float64{vectors.Norm.Eps, vectors.Norm.Offset})
	require.Len(t, vectors.GEGLU.Y, 64)
	require.InDeltaSlice(t, vectors.Norm.Y, rmsNorm(vectors.Norm.X, vectors.Norm.Weight), 1e-10)
	require.InDeltaSlice(t, vectors.GEGLU.Y, geglu(vectors.GEGLU.Gate, vectors.GEGLU.Up), 1e-10)
}

var decodeModel = DecodeShape{Layers: 34, Hidden: 2560, Intermediate: 10240, Heads: 8, KVHeads: 4, HeadDim: 320, Context: 5}

func TestDecodeWorkIsTheBytesOfItsTensors(t *testing.T) {
	s := decodeModel
	for _, op := range []Operation{
		&decodeRMSNormOp{s}, &decodeQKVOp{s}, &decodeAttendOp{s}, &decodeOProjOp{s},
		&decodeResidualNormQ8Op{s}, &decodeFFNOp{s}, &decodeResidualAddOp{s}, &decodeDispatchOverheadOp{s},
	} {
		var set tensor.Set
		op.Declare(&set, tensor.F32)
		require.EqualValues(t, set.Size(), op.Work(tensor.F32).Bytes, "%T", op)
	}
	const weights = 34 * 2560 * (5120 + 2560 + 3*10240)
	token := (&decodeTokenOp{s}).Work(tensor.F32)
	require.InEpsilon(t, 2*weights, token.FLOPs, 0.01)
	require.InEpsilon(t, 4.5/8*weights, token.Bytes, 0.01)
}

func TestImpossibleDecodeShapesAreRefused(t *testing.T) {
	for want, edit := range map[string]func(*DecodeShape){
		"hidden must be a multiple of 256, not 100":           func(s *DecodeShape) { s.Hidden = 100 },
		"intermediate must be a multiple of 32, not 40":       func(s *DecodeShape) { s.Intermediate = 40 },
		"heads × head_dim must be a multiple of 256, not 320": func(s *DecodeShape) { s.HeadDim = 40 },
		"head_dim must be a multiple of 8, not 4":             func(s *DecodeShape) { s.Heads, s.HeadDim = 64, 4 },
		"kv_heads (3) must divide heads (8)":                  func(s *DecodeShape) { s.KVHeads = 3 },
		"heads must be at least 1, not 0":                     func(s *DecodeShape) { s.Heads, s.KVHeads = 0, 0 },
		"context must be from 0 to 2^44, not -1":              func(s *DecodeShape) { s.Context = -1 },
		"past the limit of 2^44 elements":                     func(s *DecodeShape) { s.Context = 1 << 40 },
		"layers × kv_heads of 2000000 is past the limit":      func(s *DecodeShape) { s.Layers = 500_000 },
	} {
		shape := decodeModel
		edit(&shape)
		params, err := json.Marshal(shape)
		require.NoError(t, err)
		require.ErrorContains(t, Define(&job.Spec{ID: job.ID{DType: "f32"}, Op: "decode-token", Params: params}), want)
	}
}
