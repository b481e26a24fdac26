package sandbox

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	buildScript = `mkdir -p a/deep b closed; echo 1 >a/deep/file; echo 2 >b/file; echo 3 >closed/file; echo 4 >program; chmod 755 program
		chmod 555 closed; ln -s a/deep link; echo installed >"$HOME/package"; touch -t 200101010000 program; echo $PWD $HOME >paths`
	// listing prints every name, mode and content, and whether a time was kept.
	listing = `test "$PWD $HOME" = "$(cat paths)"; find . "$HOME" "$TMPDIR" -name 'Test*' -prune -o -name 'kfarm-job-*' -o -print | grep -v "^$TMPDIR$" | sort
		ls -ld * | cut -c1-10; cat a/deep/file b/file closed/file program link/file "$HOME/package"; find program -mtime +1000`
)

func TestEveryJobStartsFromTheBuildsFiles(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		m.build("a/head", buildScript)
		asBuilt := m.run("%s", listing)
		require.Contains(t, asBuilt, "installed\nprogram")
		for _, change := range []string{
			`touch stale a/deep/stale "$HOME/stale" "$TMPDIR/stale"`,
			`echo 5 >program; touch -t 200101010000 program`,
			`echo other >"$HOME/package"; chmod 600 program`,
			`rm -r a link; ln -s b link`,
			`mv a c; mv b a; mv c b`,
			`rm -r b; ln -s a/deep b; rm program; mkdir program`,
			`ln b/file second; echo 6 >second; rm second`,
			`echo 7 >closed/file; chmod 0 a/deep a`,
			`mkdir -p new/inner; chmod 0 new/inner new "$HOME" .`,
			`chmod -R u+w .; rm -r ./* "$HOME"/*`,
		} {
			m.run("%s", change)
			require.Equal(t, asBuilt, m.run("%s", listing), change)
		}
	})
}

func TestAJobWhoseWorkerWasKilledIsUndoneByTheNext(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		m.build("a/head", "echo built >file")
		p, err := m.open().Start(m.job("a/head", "echo changed >file; touch stale"))
		require.NoError(t, err)
		require.NoError(t, p.Wait())
		t.Cleanup(func() { p.Close() })
		// The next worker knows nothing of that job, which would otherwise count as the other side of a round.
		m.sandbox = nil
		require.Equal(t, "file\nbuilt", m.run("ls; cat file"))
	})
}

func TestCachesLastForAProjectAndHomesForABuild(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		const caches = `"$GOCACHE" "$GOMODCACHE" "$PIP_CACHE_DIR" "$CCACHE_DIR" "$TRITON_CACHE_DIR" "$HOME/.cache/any" "$CARGO_HOME/registry"`
		const count = `for d in ` + caches + `; do cat "$d/kept" 2>/dev/null || :; done; cat "$HOME/side" "$CARGO_HOME/side" 2>/dev/null || :`
		m.build("a/base", `for d in `+caches+`; do mkdir -p "$d"; printf x >"$d/kept"; done; printf base | tee "$HOME/side" >"$CARGO_HOME/side"`)
		m.build("a/head", `printf head >"$HOME/side"`)
		require.Equal(t, "xxxxxxxbasebase", m.must(m.job("a/base", count)))
		require.Equal(t, "xxxxxxxhead", m.must(m.job("a/head", count)))
		require.Empty(t, m.must(m.job("b/head", count)))

		require.NoError(t, os.RemoveAll(m.path("data/cache/projects/a")))
		m.run(`touch "$CARGO_HOME/registry/after-eviction"`)
	})
}
