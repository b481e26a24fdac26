package profile

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

const (
	nsightFile = "kernels.ncu-rep"
	// mostLaunches bounds a pass, since Nsight Compute replays each launch a dozen times or more.
	mostLaunches = 32
	duration     = "gpu__time_duration.sum"
	sectorBytes  = 32
)

// counter is a figure that can explain a kernel's time.
type counter struct {
	name, unit string
	// sum lists the metrics that are added up over the launches, and multiplied by scale if that is set.
	sum   []string
	scale float64
	// per is the metric whose sum divides that. If it is the duration, the result is an average over time.
	per string
}

func stall(name, reason string) counter {
	return counter{name: name, unit: "cycles an instruction", sum: []string{"smsp__average_warps_issue_stalled_" + reason + "_per_issue_active.ratio"}, per: duration}
}

func sectorsPerRequest(name, operation string) counter {
	const path = "_pipe_lsu_mem_global_op_"
	return counter{name: name, sum: []string{"l1tex__t_sectors" + path + operation + ".sum"}, per: "l1tex__t_requests" + path + operation + ".sum"}
}

// counters has causes before their effects, and a comparison keeps that order.
var counters = []counter{
	{name: "local-memory traffic", unit: "bytes", scale: sectorBytes, sum: []string{"l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"}},
	sectorsPerRequest("sectors per global load", "ld"),
	sectorsPerRequest("sectors per global store", "st"),
	{name: "shared-memory bank conflicts", sum: []string{"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"}},
	{name: "instructions", sum: []string{"smsp__inst_executed.sum"}},
	{name: "DRAM traffic", unit: "bytes", sum: []string{"dram__bytes_read.sum", "dram__bytes_write.sum"}},
	{name: "achieved occupancy", unit: "%", sum: []string{"sm__warps_active.avg.pct_of_peak_sustained_active"}, per: duration},
	stall("stalls on global or local memory", "long_scoreboard"),
	stall("stalls on a full memory queue", "lg_throttle"),
	stall("stalls on shared memory", "short_scoreboard"),
	stall("stalls at barriers", "barrier"),
	stall("stalls on arithmetic", "math_pipe_throttle"),
}

// nsight is Nsight Compute.
type nsight struct{ program string }

func (*nsight) name() string { return "Nsight Compute" }

func (t *nsight) wrap(p *pass, cmd *exec.Cmd) (err error) {
	for _, candidate := range []string{"ncu", filepath.Join(cmp.Or(os.Getenv("CUDA_HOME"), "/usr/local/cuda"), "bin", "ncu")} {
		if t.program, err = exec.LookPath(candidate); err == nil {
			break
		}
	}
	if err != nil {
		return errors.New("ncu, of Nsight Compute, is neither on this machine's PATH nor in its CUDA toolkit")
	}
	metrics := []string{duration}
	for _, c := range counters {
		metrics = append(append(metrics, c.sum...), cmp.Or(c.per, duration))
	}
	slices.Sort(metrics)
	args := []string{
		"--export", filepath.Join(p.out, nsightFile), "--force-overwrite", "--target-processes", "all", "--launch-count", strconv.Itoa(mostLaunches),
		// Locked clocks would outlast a profiler that is killed, and slow every later measurement.
		"--clock-control", "none", "--metrics", strings.Join(slices.Compact(metrics), ","),
	}
	for _, section := range []string{"SpeedOfLight", "LaunchStats", "Occupancy", "MemoryWorkloadAnalysis", "WarpStateStats"} {
		args = append(args, "--section", section)
	}
	if !p.whole {
		args = append(args, "--profile-from-start", "off")
	}
	prepend(cmd, t.program, args...)
	return nil
}

func (*nsight) explain(printed string) string {
	if strings.Contains(printed, "ERR_NVGPUCTRPERM") {
		return "this machine forbids Nsight Compute: the driver keeps the GPU's counters for administrators, " +
			"unless the nvidia module is loaded with NVreg_RestrictProfilingToAdminUsers=0"
	}
	return ""
}

func (t *nsight) collect(p *pass, summary *job.Profile) error {
	report := filepath.Join(p.out, nsightFile)
	if _, err := os.Stat(report); err != nil {
		return errors.New("no launch was seen by Nsight Compute")
	}
	table, err := output(t.program, "--import", report, "--csv", "--page", "raw", "--print-units", "base", "--print-kernel-base", "function")
	if err != nil {
		return err
	}
	return readLaunches(table, summary)
}

// readLaunches reads ncu's raw page: a row of names, one of units, and one for each launch.
func readLaunches(table []byte, summary *job.Profile) error {
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	if err != nil || len(rows) < 3 || !slices.Contains(rows[0], "Kernel Name") {
		return fmt.Errorf("ncu's table cannot be read: %.200q", table)
	}
	header, launches := rows[0], rows[2:]
	// A metric that the GPU lacks is absent, or "n/a".
	value := func(launch []string, metric string) (float64, bool) {
		column := slices.Index(header, metric)
		if column < 0 {
			return 0, false
		}
		number, err := strconv.ParseFloat(strings.ReplaceAll(launch[column], ",", ""), 64)
		return number, err == nil
	}
	weights := map[string]float64{}
	for _, launch := range launches {
		took, _ := value(launch, duration)
		weights[launch[slices.Index(header, "Kernel Name")]] += took
	}
	summary.Functions = largestShares(weights)
	for _, c := range counters {
		total, divisor, known := 0.0, 0.0, true
		for _, launch := range launches {
			per, _ := value(launch, c.per)
			for _, metric := range c.sum {
				number, found := value(launch, metric)
				if c.per == duration {
					number *= per
				}
				total, known = total+number, known && found
			}
			divisor += per
		}
		if c.per == "" {
			divisor = 1
		}
		if known && divisor > 0 {
			summary.Counters = append(summary.Counters, job.Counter{Name: c.name, Unit: c.unit, Value: total * cmp.Or(c.scale, 1) / divisor})
		}
	}
	if len(launches) >= mostLaunches {
		return fmt.Errorf("only the first %d launches were profiled", mostLaunches)
	}
	return nil
}
