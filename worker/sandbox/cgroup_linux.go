package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// cgroup is a job's control group, or under version 1 its groups for memory and for processes. It may be nil.
// It lies within the worker's, so that every limit on the worker holds for the job too.
type cgroup struct {
	unified      bool
	memory, pids string
}

// workerGroup is where a worker moves under version 2, in which a group that has limited children may hold no process.
const workerGroup = "kfarm-worker"

// cgroupParents finds the groups in which those of jobs are made.
var cgroupParents = sync.OnceValues(func() (cgroup, error) {
	parents := cgroup{memory: ownGroup("memory"), pids: ownGroup("pids")}
	if parents.memory == "" {
		own := strings.TrimSuffix(ownGroup(""), "/"+workerGroup)
		if own == "" {
			return cgroup{}, errors.New("no cgroup file system is mounted")
		}
		parents = cgroup{true, own, own}
	}
	if err := unix.Access(parents.memory, unix.W_OK); err != nil {
		return cgroup{}, fmt.Errorf("%s is not delegated to the worker: %w", parents.memory, err)
	}
	for _, parent := range parents.dirs() {
		for _, dir := range leftovers(parent, 0) {
			// Only an empty group can be removed.
			_ = os.Remove(dir)
		}
	}
	if parents.unified {
		return parents, delegate(parents.memory)
	}
	return parents, nil
})

// ownGroup is the folder of this process's group for a controller of version 1, or with none for version 2.
func ownGroup(controller string) string {
	memberships, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := keeper.Mounts()
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || !slices.Contains(strings.Split(fields[1], ","), controller) {
			continue
		}
		for _, m := range mounts {
			fits := m.Type == "cgroup2" && controller == "" || m.Type == "cgroup" && slices.Contains(m.Options, controller)
			if fits && within(fields[2], m.Root) {
				return filepath.Join(m.Point, strings.TrimPrefix(fields[2], m.Root))
			}
		}
	}
	return ""
}

// delegate makes room for children in a group of version 2, if only the worker and what it has started are in it.
func delegate(dir string) error {
	if !slices.Contains(words(dir, "cgroup.controllers"), "memory") {
		return fmt.Errorf("%s has no memory controller", dir)
	}
	// The top of the whole tree has no type, and may hold processes.
	if members := words(dir, "cgroup.procs"); len(members) > 0 && len(words(dir, "cgroup.type")) > 0 {
		ours := append(keeper.Processes(os.Getpid(), ""), os.Getpid())
		for _, member := range members {
			if pid, _ := strconv.Atoi(member); !slices.Contains(ours, pid) {
				return fmt.Errorf("the worker shares %s with other programs; the service has a group of its own", dir)
			}
		}
		leaf := filepath.Join(dir, workerGroup)
		if err := os.MkdirAll(leaf, 0o755); err != nil {
			return err
		}
		for _, member := range members {
			if err := set(leaf, "cgroup.procs", member); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
		return cmp.Or(enableControllers(dir), inheritQuota(leaf))
	}
	return enableControllers(dir)
}

func enableControllers(dir string) error {
	_ = set(dir, "cgroup.subtree_control", "+pids")
	return set(dir, "cgroup.subtree_control", "+memory")
}

// inheritQuota repeats a CPU quota in a child group, because runtimes such as Go's size themselves by their own group's alone.
func inheritQuota(dir string) error {
	quota := words(filepath.Dir(dir), "cpu.max")
	if len(quota) == 0 || quota[0] == "max" {
		return nil
	}
	return cmp.Or(set(filepath.Dir(dir), "cgroup.subtree_control", "+cpu"), set(dir, "cpu.max", strings.Join(quota, " ")))
}

var cgroupsMade atomic.Int64

// newCgroup makes a job's group, and names it in plan.
func newCgroup(l limits, plan *keeper.Plan) (*cgroup, error) {
	parents, err := cgroupParents()
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s%x-%d", leftoverPrefix(), time.Now().Unix(), cgroupsMade.Add(1))
	g := &cgroup{unified: parents.unified, memory: filepath.Join(parents.memory, name)}
	if parents.pids != "" {
		g.pids = filepath.Join(parents.pids, name)
	}
	for _, dir := range g.dirs() {
		err = cmp.Or(err, os.Mkdir(dir, 0o755))
	}
	limit := fmt.Sprint(cmp.Or(l.memoryBytes, 1<<62))
	// Not every kernel counts swap or processes.
	if g.unified {
		plan.Cgroup = g.memory
		err = cmp.Or(err, enableControllers(parents.memory), set(g.memory, "memory.max", limit), inheritQuota(g.memory))
		_, _ = set(g.memory, "memory.swap.max", "0"), set(g.memory, "memory.oom.group", "1")
	} else {
		plan.CgroupsV1 = g.dirs()
		err = cmp.Or(err, set(g.memory, "memory.limit_in_bytes", limit))
		_ = set(g.memory, "memory.memsw.limit_in_bytes", limit)
	}
	if g.pids != "" {
		processes := l.processes
		if shared := readNumber(filepath.Join(parents.pids, "pids.max"), ""); shared > 0 {
			processes = min(processes, uint64(shared)/4*3)
		}
		_ = set(g.pids, "pids.max", fmt.Sprint(processes))
	}
	return g, err
}

func (g *cgroup) dirs() []string {
	if g == nil {
		return nil
	}
	if g.pids == "" || g.pids == g.memory {
		return []string{g.memory}
	}
	return []string{g.memory, g.pids}
}

// kill is for a job whose keeper has died.
func (g *cgroup) kill() {
	for tries := 0; g != nil && tries < 100 && len(words(g.memory, "cgroup.procs")) > 0; tries++ {
		for _, member := range words(g.memory, "cgroup.procs") {
			if pid, _ := strconv.Atoi(member); pid > 0 {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (g *cgroup) remove() (err error) {
	for _, dir := range g.dirs() {
		if removal := os.Remove(dir); !errors.Is(removal, fs.ErrNotExist) {
			err = errors.Join(err, removal)
		}
	}
	return err
}

func (g *cgroup) oomKills() int64 {
	if g == nil {
		return 0
	}
	return readNumber(filepath.Join(g.memory, "memory.events"), "oom_kill ") + readNumber(filepath.Join(g.memory, "memory.oom_control"), "oom_kill ")
}

func words(dir, name string) []string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.Fields(string(content))
}

func set(dir, name, value string) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}
