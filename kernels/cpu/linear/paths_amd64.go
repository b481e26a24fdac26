package linear

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.AVX2] = &routines{
		dotRows:  [panelRows]dotRows{dotRows1AVX2, dotRows2AVX2, dotRows3AVX2, dotRows4AVX2, dotRows5AVX2, dotRows6AVX2},
		streams:  [panelRows]int{4, 4, 2, 2, 2, 2},
		packTile: packTileAVX2, multiplyPanel: multiplyPanelAVX2, tileWidth: 16, lanes: 8,
	}
	paths[isa.AVX512] = &routines{
		dotRows:  [panelRows]dotRows{dotRows1AVX512, dotRows2AVX512, dotRows3AVX512, dotRows4AVX512, dotRows5AVX512, dotRows6AVX512},
		streams:  [panelRows]int{4, 4, 4, 4, 4, 4},
		packTile: packTileAVX512, multiplyPanel: multiplyPanelAVX512, tileWidth: 64, lanes: 16,
	}
}
