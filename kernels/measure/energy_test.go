package measure

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func TestPowerIsThatOfThePackages(t *testing.T) {
	root := t.TempDir()
	read := func(second int64, microjoules string) energy {
		for zone, name := range map[string]string{"0": "package-0", "0:0": "core", "1": "package-1", "2": "psys"} {
			dir := filepath.Join(root, "intel-rapl:"+zone)
			require.NoError(t, os.MkdirAll(dir, 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "name"), []byte(name+"\n"), 0o644))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "energy_uj"), []byte(microjoules+"\n"), 0o644))
		}
		e := readEnergy(root)
		e.at = time.Unix(second, 0)
		return e
	}
	start := read(0, "5000000")
	watts := read(2, "45000000").wattsSince(start)
	require.Equal(t, job.Facts{job.FactWatts: 40, job.FactJoules: 20}, withEnergy(nil, watts, new(0.5)))
	require.Zero(t, read(2, "7").wattsSince(start), "the counter has wrapped")
	require.Nil(t, withEnergy(nil, readEnergy(t.TempDir()).wattsSince(readEnergy(t.TempDir())), new(0.5)))
}
