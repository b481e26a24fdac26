package sandbox

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestSharedPagesCountOnceAndMappedFilesNotAtAll(t *testing.T) {
	testenv.Slow(t)
	python := testenv.Tool(t, "/usr/bin/python3")
	onEachSetUp(t, func(t *testing.T, m *machine) {
		m.options.MemoryBytes = 128 << 20
		m.run(`%s -c 'import os, time; kept = b"x" * (48 << 20); os.fork(); os.fork(); time.sleep(1)'`, python)
		var disk unix.Statfs_t
		if require.NoError(t, unix.Statfs(m.top, &disk)); disk.Type == unix.TMPFS_MAGIC {
			t.Skip("files are memory here")
		}
		m.options.Read, m.sandbox = []string{m.write("model", string(make([]byte, 160<<20)), 0o644)}, nil
		m.run(`%s -c 'import mmap, time; f = open("%s"); model = mmap.mmap(f.fileno(), 0, prot=mmap.PROT_READ); model[::4096]; time.sleep(1)'`,
			python, m.path("model"))
	})
}

func TestFilesInSharedMemoryCountWithoutACgroup(t *testing.T) {
	m := newMachine(t, Cgroup)
	m.options.MemoryBytes = 64 << 20
	m.need(Namespaces)
	o := m.execute(m.job("a/head", "head -c 100000000 /dev/zero >/dev/shm/kept; sleep 30"))
	require.Contains(t, o.Excess, "it ran out of memory")
}
