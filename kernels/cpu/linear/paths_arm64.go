package linear

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.NEON] = &routines{
		dotRows:  [panelRows]dotRows{dotRows1NEON, dotRows2NEON, dotRows3NEON, dotRows4NEON, dotRows5NEON, dotRows6NEON},
		streams:  [panelRows]int{4, 4, 4, 4, 4, 4},
		packTile: packTileNEON, multiplyPanel: multiplyPanelNEON, tileWidth: 16, lanes: 4,
	}
}
