package abtest

import (
	"crypto/sha256"
	"encoding/binary"
)

// HeadFirst says whether the head runs before the base in a round, counted
// from 1. Rounds 1 and 2, 3 and 4, and so on hold one of each order, so that
// whatever favours the first process favours both sides alike.
func HeadFirst(seed int64, job int64, round int) bool {
	block, second := (round-1)/2, round%2 == 0
	// A fixed hash, because a replayed workflow must get the same order under any Go version.
	var key [24]byte
	binary.LittleEndian.PutUint64(key[0:], uint64(seed))
	binary.LittleEndian.PutUint64(key[8:], uint64(job))
	binary.LittleEndian.PutUint64(key[16:], uint64(block))
	headOpensBlock := sha256.Sum256(key[:])[0]&1 == 1
	return headOpensBlock != second
}
