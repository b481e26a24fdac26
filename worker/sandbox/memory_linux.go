package sandbox

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// holdsMore reports whether a job holds more than most bytes of memory. As under a cgroup, its /dev/shm counts,
// pages that its processes share count once, and mapped files, which the kernel can drop, do not.
func holdsMore(pids []int, status Status, most int64) bool {
	var inFiles int64
	if status.has(Namespaces) && len(pids) > 0 {
		var stat unix.Statfs_t
		if unix.Statfs(fmt.Sprintf("/proc/%d/root/dev/shm", pids[0]), &stat) == nil {
			inFiles = int64(stat.Blocks-stat.Bfree) * stat.Bsize
		}
	}
	held := func(read func(pid int) usage) int64 {
		var sum usage
		for _, pid := range pids {
			u := read(pid)
			sum.private, sum.shared = sum.private+u.private, sum.shared+u.shared
		}
		// What is mapped from /dev/shm is in both.
		return sum.private + max(sum.shared, inFiles)
	}
	// Shares take a walk through the page tables, which could disturb a measurement, so they come second.
	return held(resident) > most && held(share) > most
}

// usage is a process's anonymous and shared memory, in bytes.
type usage struct{ private, shared int64 }

func resident(pid int) usage {
	sizes := readSizes(pid, "status")
	return usage{sizes["RssAnon"], sizes["RssShmem"]}
}

// share divides each page among the processes that have it. Linux tells that from 5.3, unless the process forbids tracing.
func share(pid int) usage {
	sizes := readSizes(pid, "smaps_rollup")
	if _, told := sizes["Pss_Anon"]; !told {
		return resident(pid)
	}
	return usage{sizes["Pss_Anon"], sizes["Pss_Shmem"]}
}

// readSizes reads the lines such as "RssAnon: 12 kB" of a process's file.
func readSizes(pid int, name string) map[string]int64 {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	sizes := map[string]int64{}
	for line := range strings.Lines(string(content)) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[2] == "kB" {
			kibibytes, _ := strconv.ParseInt(fields[1], 10, 64)
			sizes[strings.TrimSuffix(fields[0], ":")] = kibibytes << 10
		}
	}
	return sizes
}
