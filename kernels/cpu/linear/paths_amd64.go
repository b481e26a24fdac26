package linear

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.AVX2] = &routines{
		f32: typed{
			[dotRowsMost]dotRows{dotRows1F32AVX2, dotRows2F32AVX2, dotRows3F32AVX2, dotRows4F32AVX2, dotRows5F32AVX2, dotRows6F32AVX2},
			packTileF32AVX2, widenF32AVX2, narrowF32AVX2,
		},
		f16: typed{
			[dotRowsMost]dotRows{dotRows1F16AVX2, dotRows2F16AVX2, dotRows3F16AVX2, dotRows4F16AVX2, dotRows5F16AVX2, dotRows6F16AVX2},
			packTileF16AVX2, widenF16AVX2, narrowF16AVX2,
		},
		bf16: typed{
			[dotRowsMost]dotRows{dotRows1BF16AVX2, dotRows2BF16AVX2, dotRows3BF16AVX2, dotRows4BF16AVX2, dotRows5BF16AVX2, dotRows6BF16AVX2},
			packTileBF16AVX2, widenBF16AVX2, narrowBF16AVX2,
		},
		streams:       [dotRowsMost]int{4, 4, 2, 2, 2, 2},
		multiplyPanel: multiplyPanelAVX2, tileWidth: 16, lanes: 8,
	}
	paths[isa.AVX512] = &routines{
		f32: typed{
			[dotRowsMost]dotRows{dotRows1F32AVX512, dotRows2F32AVX512, dotRows3F32AVX512, dotRows4F32AVX512, dotRows5F32AVX512, dotRows6F32AVX512},
			packTileF32AVX512, widenF32AVX512, narrowF32AVX512,
		},
		f16: typed{
			[dotRowsMost]dotRows{dotRows1F16AVX512, dotRows2F16AVX512, dotRows3F16AVX512, dotRows4F16AVX512, dotRows5F16AVX512, dotRows6F16AVX512},
			packTileF16AVX512, widenF16AVX512, narrowF16AVX512,
		},
		bf16: typed{
			[dotRowsMost]dotRows{dotRows1BF16AVX512, dotRows2BF16AVX512, dotRows3BF16AVX512, dotRows4BF16AVX512, dotRows5BF16AVX512, dotRows6BF16AVX512},
			packTileBF16AVX512, widenBF16AVX512, narrowBF16AVX512,
		},
		streams:       [dotRowsMost]int{4, 4, 4, 4, 4, 4},
		multiplyPanel: multiplyPanelAVX512, tileWidth: 64, lanes: 16,
	}
}
