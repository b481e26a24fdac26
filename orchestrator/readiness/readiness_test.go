package readiness

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnswersAreKeptAndAHungCheckIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var quick, hung atomic.Int32
		release := make(chan struct{})
		m := Monitor{Log: slog.New(slog.DiscardHandler), Checks: []Check{
			{"first", func(context.Context) error {
				if quick.Add(1) == 1 {
					return errors.New("private detail")
				}
				return nil
			}},
			{"second", func(context.Context) error {
				hung.Add(1)
				<-release
				return nil
			}},
		}}
		require.Equal(t, "first; second", m.Failures())
		require.Equal(t, "first; second", m.Failures())
		time.Sleep(freshFor)
		require.Equal(t, "second", m.Failures())
		require.EqualValues(t, 1, hung.Load())
		close(release)
		time.Sleep(freshFor)
		require.Empty(t, m.Failures())
	})
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, Folders(dir).Try(t.Context()))
	require.ErrorContains(t, Folders(dir, filepath.Join(dir, "gone")).Try(t.Context()), "gone")
}
