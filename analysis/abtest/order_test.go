package abtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func order(seed, job int64) string {
	var letters []byte
	for round := 1; round <= 16; round++ {
		letter := byte('b')
		if HeadFirst(seed, job, round) {
			letter = 'H'
		}
		letters = append(letters, letter)
	}
	return string(letters)
}

func TestOrdersAreBalancedInBlocksAndVaryWithSeedAndJob(t *testing.T) {
	bySeed, byJob := map[string]bool{}, map[string]bool{}
	for i := range int64(100) {
		assert.Regexp(t, "^(Hb|bH)+$", order(-i, i))
		bySeed[order(i, 0)], byJob[order(0, i)] = true, true
	}
	// 100 fair draws from the 256 orders give about 83 different ones.
	assert.Greater(t, len(bySeed), 70)
	assert.Greater(t, len(byJob), 70)
}

// A workflow that is replayed after an upgrade must get the order that it ran.
func TestTheOrderNeverChanges(t *testing.T) {
	assert.Equal(t, "HbHbbHbHHbHbbHbH", order(1, 2))
}
