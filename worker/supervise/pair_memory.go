package supervise

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// memory is what a worker keeps of one side of a job between its rounds. Forgetting it costs only time.
type memory struct {
	known protocol.Checked
	// apart says why the sides could not take turns.
	apart string
	// problem is the same for two sides only if what is right for one is right for the other.
	problem [sha256.Size]byte
	// base is set for a head.
	base *memory
	// buildsFile has Checked.Builds for all runs of a kernel from the same files. It lies beside those, where no job can reach it.
	buildsFile string
	// rounds counts those that were taken in turns, and seconds is the time that the last gave, if any.
	rounds  int
	seconds *float64
	// tail is kept by the head.
	tail tail
}

// Only a size below 1 is an error.
var memories, _ = lru.New[[sha256.Size]byte, *memory](4096)

func digest(values ...any) [sha256.Size]byte {
	text, _ := json.Marshal(values) // A spec has come as JSON.
	return sha256.Sum256(text)
}

// remember gives both sides, in either order, their memories. The host lock keeps two rounds from using one at once.
func (s *Supervisor) remember(base, head *trial) {
	if head.spec.IsBase {
		base, head = head, base
	}
	for _, t := range []*trial{base, head} {
		spec := t.spec
		// Later rounds have another budget, and no twin.
		spec.Budget, spec.Twin = job.Budget{}, nil
		key := digest(spec, spec.IsBase, s.Config, s.LockFile)
		if t.memory, _ = memories.Get(key); t.memory == nil {
			// A suite's runner brings its own references.
			t.memory = &memory{problem: digest(spec.Op, spec.Params, spec.DType, spec.Seed, spec.Operation, referenceDigest(t.dir, spec), t.runner)}
			if t.workspace != "" {
				name := fmt.Sprintf("builds-%x", digest(spec.Variant, spec.Op, spec.Params, spec.DType, spec.Operation))
				t.memory.buildsFile = filepath.Join(string(t.workspace), name)
			}
			memories.Add(key, t.memory)
		}
	}
	head.memory.base = base.memory
}

// loadsQuickly reports whether a side needs nothing of the other's first check, and has calls so short that sharing the machine cannot time them out.
func (m *memory) loadsQuickly() bool {
	const shortCall = 0.1
	return len(m.known.Right) > 0 && m.seconds != nil && *m.seconds < shortCall
}

func (m *memory) builds() (digests map[string]string) {
	_ = atomicfile.ReadJSON(m.buildsFile, &digests) // Without them, the reference is compiled.
	return digests
}

// recall lets a head that has passed no check yet profit from the base's. The base never takes the head's word.
func (m *memory) recall() protocol.Checked {
	known := m.known
	known.Builds = m.builds()
	if len(known.Right) == 0 && m.base != nil && m.base.problem == m.problem {
		known.Right = maps.Clone(m.base.known.Right)
	}
	return known
}

func (m *memory) learn(known *protocol.Checked) {
	if known == nil || len(known.Right) > protocol.MaxRight {
		return
	}
	m.known = *known
	// A suite's runner builds no reference, and could say anything.
	const roles = 2
	maps.DeleteFunc(known.Builds, func(role, digest string) bool { return len(role) > sha256.Size || len(digest) != 2*sha256.Size })
	if len(known.Builds) <= roles && m.buildsFile != "" && !maps.Equal(known.Builds, m.builds()) {
		_ = atomicfile.WriteJSON(m.buildsFile, known.Builds)
	}
	m.known.Builds = nil
	maps.DeleteFunc(m.known.Right, func(digest string, _ protocol.Accuracy) bool { return len(digest) != 2*sha256.Size })
}
