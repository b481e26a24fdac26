package formats_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
)

var update = flag.Bool("update", false, "rewrite testdata/*.want, whose changes must then be read")

const tablePattern = `^(?P<name>\w+) +(?P<size>\d+) +(?:(?P<time>[\d.]+ \w+) +(?P<gflops>\S+)|(?P<status>FAILED))`

type fixture struct {
	path    string
	input   []byte
	options formats.Options
}

// fixtures are the files in testdata. Each has its reading beside it, in a file that ends in .want.
func fixtures(t testing.TB) []fixture {
	t.Helper()
	paths, err := filepath.Glob("testdata/[a-z]*")
	require.NoError(t, err)
	var all []fixture
	for _, path := range paths {
		if filepath.Ext(path) == "" || filepath.Ext(path) == ".want" {
			continue
		}
		f := fixture{path: path, options: formats.Options{Path: path}}
		f.input, err = os.ReadFile(path)
		require.NoError(t, err)
		if strings.Contains(path, ".regex.") {
			f.options.Patterns = []job.Pattern{{Match: tablePattern}}
		}
		all = append(all, f)
	}
	return all
}

func reading(t testing.TB, input []byte, options formats.Options) string {
	t.Helper()
	report, err := parse(input, options)
	require.NoError(t, err)
	requirePromises(t, report)
	return report.Format + "\n" + strings.Join(lines(report), "\n") + "\n"
}

func TestFixtures(t *testing.T) {
	covered := map[string]bool{}
	for _, f := range fixtures(t) {
		t.Run(filepath.Base(f.path), func(t *testing.T) {
			got := reading(t, f.input, f.options)
			if *update {
				require.NoError(t, os.WriteFile(f.path+".want", []byte(got), 0o644))
			}
			want, err := os.ReadFile(f.path + ".want")
			require.NoError(t, err)
			assert.Equal(t, string(want), got)

			f.options.Format, _, _ = strings.Cut(got, "\n")
			assert.Equal(t, got, reading(t, f.input, f.options), "with the format given")
			covered[f.options.Format] = true
		})
	}
	assert.Equal(t, formats.Names(), slices.Sorted(maps.Keys(covered)), "every format needs a fixture")
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	encoded := func(e encoding.Encoding) func(string) string {
		return func(text string) string {
			saved, err := e.NewEncoder().String(text)
			require.NoError(t, err)
			return saved
		}
	}
	aroundLines := func(before, after string) func(string) string {
		return func(text string) string {
			return before + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", after+"\n"+before) + after + "\n"
		}
	}
	ways := map[string]func(string) string{
		"BOM":              encoded(unicode.UTF8BOM),
		"UTF-16":           encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":         encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"CRLF":             aroundLines("", "\r"),
		"CRCRLF":           aroundLines("", "\r\r"),
		"CR":               func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"colour":           aroundLines("\x1b[1;32m", "\x1b(B\x1b[m"),
		"CI time stamps":   aroundLines("2024-03-14T12:00:00.1234567Z ", ""),
		"trailing spaces":  aroundLines("", "  "),
		"no-break spaces":  func(text string) string { return strings.ReplaceAll(text, " ", "\u00A0") },
		"no last line end": func(text string) string { return strings.TrimRight(text, "\n") },
		"log lines": func(text string) string {
			return "[1/2] Building b\xe9nch, at last\n{not JSON}\n" + `{"level":"info","msg":"go"}` + "\n" + text + "\n[done]\n"
		},
	}
	for _, f := range fixtures(t) {
		if strings.Contains(f.path, "utf16") {
			continue
		}
		want, _, _ := strings.Cut(reading(t, f.input, f.options), "note: line ")
		for way, save := range ways {
			t.Run(filepath.Base(f.path)+"/"+way, func(t *testing.T) {
				got, _, _ := strings.Cut(reading(t, []byte(save(string(f.input))), f.options), "note: line ")
				assert.Equal(t, want, got)
			})
		}
	}
}

// A report cut anywhere must not give a wrong figure. In a table or a line of text, a number cut
// in its middle cannot be told from a whole one, so this holds only for documents.
func TestACutDocumentIsRefused(t *testing.T) {
	for _, f := range fixtures(t) {
		if !slices.Contains([]string{".json", ".js", ".xml"}, filepath.Ext(f.path)) {
			continue
		}
		for end := range len(strings.TrimSpace(string(f.input))) {
			_, err := parse(f.input[:end], f.options)
			require.Error(t, err, "%s cut at %d", f.path, end)
		}
	}
}
