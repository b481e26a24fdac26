package supervise

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/job"
)

func TestOnlyTheSideThatFillsTheDiskIsBlamed(t *testing.T) {
	disk := t.TempDir()
	if err := unix.Mount("small", disk, "tmpfs", 0, "size=64m"); err != nil {
		t.Skip("this user cannot mount a small disk: ", err)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	s, specs := wavesJobs(t, disk)
	head := specs[0]
	head.Base = new(head)
	const fillsDisk = 4
	head.Base.Defines = job.Defines{"KIND": job.LiteralOf(fillsDisk)}
	for _, headFirst := range []bool{false, true} {
		result, _, err := s.RunPair(t.Context(), head, headFirst)
		require.NoError(t, err)
		require.Equal(t, job.OK, result.Status, result.Reason)
		require.Contains(t, result.Base.Reason, "filling the machine's disk")
	}
}
