package local

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/tuner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// keptTasks bounds the files of one project, operation and variant.
const keptTasks = 500

// journal keeps a task's trials in a file, beside those of the tasks that it can learn from.
type journal struct {
	path   string
	record tuner.Record
}

func openJournal(cacheDir, project string, task tuner.Task) *journal {
	kin := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", project, task.Spec.Op, task.Spec.Variant))
	return &journal{
		path:   filepath.Join(cacheDir, "tuning", fmt.Sprintf("%x", kin[:12]), fmt.Sprintf("%020d.json", time.Now().UnixNano())),
		record: tuner.Record{ID: task.Spec.ID, Chip: task.Chip, Code: task.Code},
	}
}

// earlier lists the tasks newest first. A file that cannot be read only costs its tries again.
func (j *journal) earlier() (records []tuner.Record) {
	entries, _ := os.ReadDir(filepath.Dir(j.path))
	for _, entry := range slices.Backward(entries) {
		var record tuner.Record
		if path := filepath.Join(filepath.Dir(j.path), entry.Name()); len(records) == keptTasks {
			_ = os.Remove(path)
		} else if filepath.Ext(path) == ".json" && atomicfile.ReadJSON(path, &record) == nil {
			records = append(records, record)
		}
	}
	return records
}

func (j *journal) write(trials []api.Trial, done bool) error {
	j.record.Trials, j.record.Done = trials, done
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteJSON(j.path, j.record)
}

// programStamp tells apart two builds of the built-in kernels that have the same version.
func programStamp(runner string) string {
	if runner == "" {
		runner, _ = supervise.Self() // Stat fails too.
	}
	info, err := os.Stat(runner)
	if err != nil {
		return time.Now().String()
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
