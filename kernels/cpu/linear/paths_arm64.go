package linear

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.NEON] = &routines{
		f32: typed{
			[dotRowsMost]dotRows{dotRows1F32NEON, dotRows2F32NEON, dotRows3F32NEON, dotRows4F32NEON, dotRows5F32NEON, dotRows6F32NEON},
			packTileF32NEON, widenF32NEON, narrowF32NEON,
		},
		f16: typed{
			[dotRowsMost]dotRows{dotRows1F16NEON, dotRows2F16NEON, dotRows3F16NEON, dotRows4F16NEON, dotRows5F16NEON, dotRows6F16NEON},
			packTileF16NEON, widenF16NEON, narrowF16NEON,
		},
		bf16: typed{
			[dotRowsMost]dotRows{dotRows1BF16NEON, dotRows2BF16NEON, dotRows3BF16NEON, dotRows4BF16NEON, dotRows5BF16NEON, dotRows6BF16NEON},
			packTileBF16NEON, widenBF16NEON, narrowBF16NEON,
		},
		streams:       [dotRowsMost]int{4, 4, 4, 4, 4, 4},
		multiplyPanel: multiplyPanelNEON, tileWidth: 16, lanes: 4,
	}
}
