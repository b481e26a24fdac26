package chaos

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// execution is one start of measure.sh on a host.
type execution struct {
	// journal tells the hosts apart, whose sandboxes hand out the same process numbers.
	journal     string
	serial, pid int
	// seed tells the run.
	seed int64
	job  string
}

// signature is a line of a host's journal.
type signature struct {
	execution
	finished bool
}

func (h *host) readJournal(t *testing.T) (signatures []signature) {
	content, err := os.ReadFile(h.journal)
	require.NoError(t, err)
	for line := range strings.Lines(string(content)) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		s := signature{execution: execution{journal: h.journal}}
		var state string
		_, err := fmt.Sscan(line, &s.serial, &s.pid, &s.seed, &s.job, &state)
		require.NoError(t, err, line)
		s.finished = state == "finished"
		signatures = append(signatures, s)
	}
	return signatures
}

// overlaps lists the executions that signed again after another had.
func overlaps(journal []signature) (found []string) {
	seen := map[execution]bool{}
	for i, s := range journal {
		if seen[s.execution] && journal[i-1].execution != s.execution {
			found = append(found, fmt.Sprintf("%+v ran during %+v", journal[i-1].execution, s.execution))
		}
		seen[s.execution] = true
	}
	return found
}
