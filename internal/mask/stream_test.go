package mask

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAStreamHidesTheSameWhereverItIsCut(t *testing.T) {
	const key = "ab\ncd\nef\ngh\nij\nkl\nmn"
	m := New(password, "hunter2", key)
	text := "é start " + password + password + "\nhunter2\n" + token + token[6:] + " and\n" + key + "\nab\nend hunter2"
	for size := 1; size <= len(text); size++ {
		stream, got := Stream{Masker: m}, ""
		for part := range slices.Chunk([]byte(text), size) {
			got += stream.Next(part)
		}
		require.Equal(t, "é start ***\n***\n*** and\n***\nab\nend ***", got+stream.Rest(), size)
		require.True(t, stream.Found)
	}
}

func TestAStreamHoldsBackNoWholeLine(t *testing.T) {
	stream := Stream{Masker: New("hunter2")}
	require.Equal(t, "a\nb ***\n", stream.Next([]byte("a\nb hunter2\nhun")))
}
