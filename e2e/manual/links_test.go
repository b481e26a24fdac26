package manual

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

type page struct {
	links, anchors []string
}

// notInAnchor is what GitHub drops from a heading to make its anchor.
var notInAnchor = regexp.MustCompile(`[^\p{L}\p{N}_ -]`)

func readPage(t *testing.T, source []byte) (p page) {
	t.Helper()
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			title := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func readPages(t *testing.T, files fs.FS) map[string]page {
	t.Helper()
	pages := map[string]page{}
	require.NoError(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"testdata", "node_modules"}, entry.Name())):
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		source, err := fs.ReadFile(files, name)
		pages[name] = readPage(t, source)
		return err
	}))
	return pages
}

func brokenLinks(t *testing.T, files fs.FS) (broken []string) {
	t.Helper()
	pages := readPages(t, files)
	for name, p := range pages {
		for _, link := range p.links {
			address, err := url.Parse(link)
			require.NoError(t, err, name)
			if address.IsAbs() {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			if _, err := fs.Stat(files, target); err != nil || address.Fragment != "" && !slices.Contains(pages[target].anchors, address.Fragment) {
				broken = append(broken, fmt.Sprintf("%s: %s", name, link))
			}
		}
	}
	slices.Sort(broken)
	return broken
}

func TestEveryLinkResolves(t *testing.T) {
	require.Empty(t, brokenLinks(t, os.DirFS(testenv.Root(t))))
}

func TestBrokenLinksAreFound(t *testing.T) {
	require.Equal(t, []string{"a.md: #gone", "a.md: ../outside.md", "a.md: d/b.md#top", "a.md: gone.png"}, brokenLinks(t, fstest.MapFS{
		"a.md":   {Data: []byte("# Top\n[1](#top) [2](d/b.md#the-bases-max_error) [3](d) [4](#gone) [5](d/b.md#top) ![6](gone.png) [7](../outside.md) `[8](code)`\n")},
		"d/b.md": {Data: []byte("## The base's `max_error`\n```\n# Top\n```\n[1](../a.md) [2](https://example.com/x)\n")},
	}))
}

func TestTheIndexListsEveryPage(t *testing.T) {
	pages := readPages(t, os.DirFS(path.Join(testenv.Root(t), "docs")))
	require.Greater(t, len(pages), 1)
	for name := range pages {
		require.True(t, name == "README.md" || slices.Contains(pages["README.md"].links, name), "docs/README.md does not list %s", name)
	}
}
