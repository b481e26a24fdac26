package bundle

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyFilesThatCodeCanReachChangeItsDigest(t *testing.T) {
	others := map[string]string{
		"README.md": "", "notes.txt": "", "src/other.c": "", "lib/tile.h": `#include <deep.inl>`, "far/deep.inl": "", "include/stdio.h": "",
		"pkg/__init__.py": "", "pkg/util.py": "import helper", "helper.py": "", "src/__init__.py": "", "data/table_4.bin": "",
	}
	const all = "all"
	for _, c := range []struct{ source, text, folder, settings, want string }{
		{source: "src/k.c", text: "#include <math.h>\n// See \"notes\".\nint x;"},
		{source: "src/k.c", text: `# include "../lib/Tile.h"`, want: "far/deep.inl lib/tile.h"},
		{source: "src/k.c", folder: "include", want: "include/stdio.h"},
		{source: "src/k.c", settings: "-O3 -include lib/tile.h", want: "far/deep.inl include/stdio.h lib/tile.h"},
		{source: "src/k.c", text: "#include HEADER // one of several\n", want: all},
		{source: "src/k.c", text: `char q = '"'; void f(int n) { sprintf(name, "table_%d", n); }`, want: all},
		{source: "src/k.c", text: `#embed "notes.txt"`, want: all},
		{source: "src/k.py", text: "import triton\n# include it\nx = tl.load(a)", want: "src/__init__.py"},
		{source: "k.py", text: "from pkg import (\n  util,\n)", want: "helper.py pkg/__init__.py pkg/util.py"},
		{source: "k.py", text: "def f():\n    import os, helper as h", want: "helper.py"},
		{source: "k.py", text: `"""See the notes."""` + "\ndef f(a):\n" + `    """A system of tiles."""`},
		{source: "k.py", text: "def f(a):\n" + `    open("""notes.txt""")`, want: all},
		{source: "k.py", text: "np.fromfile(f'data/{name}')", want: all},
		{source: "k.py", text: "for f in os.listdir(): pass", want: all},
		{source: "k.so", want: all},
	} {
		digest := func(edited string) string {
			dir, files := t.TempDir(), maps.Clone(others)
			files[c.source] = c.text
			for name, text := range files {
				if name == edited {
					text += "\n"
				}
				require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
				require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
			}
			packed, err := Pack(t.Context(), Source{Dir: dir, Files: slices.Collect(maps.Keys(files))})
			require.NoError(t, err)
			defer packed.Close()
			code, err := packed.ReadCode()
			require.NoError(t, err)
			return code.Reach([]string{c.source}, strings.Fields(c.folder), c.settings)
		}
		before := digest("")
		if c.want == all {
			require.Empty(t, before, c.text)
			continue
		}
		require.NotEqual(t, before, digest(c.source), c.text)
		reached := slices.DeleteFunc(slices.Sorted(maps.Keys(others)), func(name string) bool { return digest(name) == before })
		require.Equal(t, c.want, strings.Join(reached, " "), c.text)
	}
}
