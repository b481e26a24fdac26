package cuda

import "github.com/kernelfarm/kernelfarm/internal/round"

// Too few tiles leave multiprocessors idle, so blocks then share a tile's work and a second kernel joins their parts.

// bestSplit is the number of shares, up to most, that ends soonest when so many slots take the tiles
// in waves. time gives the time of one share, or 0 if there cannot be so many.
func bestSplit(tiles, slots, most, joining int, time func(splits int) int) int {
	// The model is rough, so a split must promise a clear gain.
	best, least := 1, round.Pieces(tiles, slots)*time(1)*15/16
	for splits := 2; splits <= most; splits++ {
		each := time(splits)
		if total := round.Pieces(splits*tiles, slots)*each + joining; each > 0 && total < least {
			best, least = splits, total
		}
	}
	return best
}

// These take about as long as streaming so many rows past a tile.
const tileOverheadRows, joiningRows = 512, 1024

func (a *attention) meanKeys() int { return (a.Visible(0) + a.Keys()) / 2 }

// splitKeys shares the forward pass's keys out. All splits but the last have so many keys, which every query sees.
func (a *attention) splitKeys(tiles, slots, tileKeys int) (splits, keys int) {
	each := func(splits int) int { return round.Up(round.Pieces(a.meanKeys(), splits), tileKeys) }
	splits = bestSplit(tiles, slots, slots, joiningRows, func(splits int) int {
		return oneIf((splits-1)*each(splits) < a.Visible(0)) * (each(splits) + tileOverheadRows)
	})
	return splits, each(splits)
}

// splitGroup shares out the heads that add to one tile of dK and dV.
func (a *attention) splitGroup(tiles, slots int) int {
	if a.Causal && a.Past() < a.Seq {
		// Tiles are folded in pairs, each of which meets about all the queries.
		tiles = round.Pieces(tiles, 2)
	}
	return bestSplit(tiles, slots, a.Group(), joiningRows, func(splits int) int {
		return oneIf(a.Group()%splits == 0) * (a.Group()/splits*a.Seq + tileOverheadRows)
	})
}
