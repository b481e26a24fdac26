package atomicfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADraftLeavesOnlyWhatIsPublished(t *testing.T) {
	for name, start := range map[string]func(string) (*Draft, error){"the system's best": NewDraft, "with a name": newNamedDraft} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			var drafts []*Draft
			for _, name := range []string{"killed", "discarded", "published"} {
				draft, err := start(filepath.Join(dir, name))
				require.NoError(t, err)
				_, err = draft.WriteString(name)
				require.NoError(t, err)
				drafts = append(drafts, draft)
			}
			require.NoError(t, drafts[0].File.Close(), "all that a kill does")
			require.NoError(t, drafts[1].Close())
			removeAbandonedDrafts(dir)
			require.NoError(t, drafts[2].Publish())
			require.NoError(t, drafts[2].Close())

			left, err := os.ReadDir(dir)
			require.NoError(t, err)
			require.Len(t, left, 1)
			content, err := os.ReadFile(filepath.Join(dir, "published"))
			require.NoError(t, err)
			require.Equal(t, "published", string(content))
		})
	}
}
