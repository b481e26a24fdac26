package fair_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/fair"
)

func TestOneClientLeavesASlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := fair.NewSlots(3)
		// take is nil if no slot comes.
		take := func(client int64) func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			release, _ := slots.Take(ctx, client)
			return release
		}
		first := take(1)
		require.NotNil(t, take(1))
		require.Nil(t, take(1))
		other := take(2)
		require.NotNil(t, other)
		require.Nil(t, take(3), "all are taken")
		require.Nil(t, take(3))
		other()
		first()
		require.NotNil(t, take(3))
		require.NotNil(t, take(3), "a wait that was given up costs its client nothing")
	})
}
