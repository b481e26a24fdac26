package profile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/kernelfarm/kernelfarm/job"
)

const (
	perfFile = "perf.data"
	// controlFile and ackFile are the named pipes by which a process turns perf's events on and off.
	controlFile, ackFile = "control", "ack"
	// The rates, in samples a second, are prime so that they do not keep step with a timer.
	kernelRate, commandRate = "3989", "997"
)

// perf samples the cycles, or by itself falls back to the clock where a machine has no counters.
type perf struct{ program string }

func (*perf) name() string { return "perf" }

func (t *perf) wrap(p *pass, cmd *exec.Cmd) (err error) {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("the CPU is profiled with perf, which needs Linux, and this machine runs %s", runtime.GOOS)
	}
	if t.program, err = exec.LookPath("perf"); err != nil {
		return errors.New("perf is not on this machine's PATH; Debian has it in linux-perf, and Ubuntu in linux-tools-generic")
	}
	// A small buffer fits in the memory that an ordinary user may lock.
	args := []string{"record", "--no-buildid-cache", "--no-bpf-event", "--mmap-pages", "64", "--output", filepath.Join(p.out, perfFile)}
	if p.whole {
		args = append(args, "--freq", commandRate)
	} else {
		control, ack := filepath.Join(p.scratch, controlFile), filepath.Join(p.scratch, ackFile)
		err = cmp.Or(syscall.Mkfifo(control, 0o600), syscall.Mkfifo(ack, 0o600))
		args = append(args, "--freq", kernelRate, "--delay", "-1", "--control", "fifo:"+control+","+ack)
	}
	prepend(cmd, t.program, append(args, "--")...)
	return err
}

// tellPerf sends a command, and waits until perf has carried it out.
func tellPerf(scratch, command string) error {
	ack, err := os.OpenFile(filepath.Join(scratch, ackFile), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer ack.Close()
	if err := os.WriteFile(filepath.Join(scratch, controlFile), []byte(command+"\n"), 0o600); err != nil {
		return err
	}
	_, err = ack.Read(make([]byte, 16))
	return err
}

func (*perf) explain(printed string) string {
	if !strings.Contains(printed, "perf_event_paranoid") && !strings.Contains(printed, "No permission to enable") {
		return ""
	}
	const refused = "this machine forbids perf: "
	setting, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	if level, _ := strconv.Atoi(strings.TrimSpace(string(setting))); level > 2 {
		return fmt.Sprintf(refused+`kernel.perf_event_paranoid is %d, and "sysctl kernel.perf_event_paranoid=2" lets users profile their own programs`, level)
	}
	return refused + "perf_event_open was refused, as it is in a container without CAP_PERFMON"
}

func (t *perf) collect(p *pass, summary *job.Profile) error {
	script, err := output(t.program, "script", "--input", filepath.Join(p.out, perfFile), "--fields", "event,period,ip,sym,dso", "--show-mmap-events")
	if err != nil {
		return err
	}
	files := readSamples(string(script), summary)
	if summary.Samples == 0 {
		return errors.New("it ended before perf had taken a sample")
	}
	weights := map[string]float64{}
	for _, file := range files {
		names := namesAt(file.path, file.offsets())
		for at, weight := range file.places {
			weights[cmp.Or(names[at.offset], at.symbol)] += weight
		}
	}
	summary.Functions = largestShares(weights)
	return packSymbols(filepath.Join(p.out, "symbols.tar.gz"), files)
}

// sampledFile is a program or library in which samples fell.
type sampledFile struct {
	path     string
	mappings []mapping
	places   map[place]float64
	weight   float64
}

type mapping struct{ start, length, offset uint64 }

// place is an instruction, by its offset in the file.
type place struct {
	offset uint64
	symbol string
}

func (f *sampledFile) offsets() (offsets []uint64) {
	for at := range f.places {
		offsets = append(offsets, at.offset)
	}
	return offsets
}

// offsetOf is 0 for an address in no known mapping.
func (f *sampledFile) offsetOf(address uint64) uint64 {
	for _, m := range slices.Backward(f.mappings) {
		if address >= m.start && address-m.start < m.length {
			return address - m.start + m.offset
		}
	}
	return 0
}

var (
	mappingLine = regexp.MustCompile(`PERF_RECORD_MMAP2? \S+ \[(\w+)\((\w+)\) @ (\w+).*?\]: \S+ (.*)$`)
	sampleLine  = regexp.MustCompile(`^\s*(\d+)\s+([^\s:]+)\S*\s+([0-9a-f]+) (.*?) \(([/\[].*)\)$`)
	// cloneSuffix marks a compiler's copy of a function, which another build may not have.
	cloneSuffix = regexp.MustCompile(`(\.(constprop|isra|part|cold|lto_priv|llvm|abi0)(\.\d+)?)+$`)
)

// readSamples reads the output of perf script. It returns the files that have samples, the heaviest first.
func readSamples(script string, summary *job.Profile) (sampled []*sampledFile) {
	files := map[string]*sampledFile{}
	fileAt := func(path string) *sampledFile {
		if files[path] == nil {
			files[path] = &sampledFile{path: path, places: map[place]float64{}}
		}
		return files[path]
	}
	number := func(text string) uint64 {
		n, _ := strconv.ParseUint(text, 0, 64) // The patterns have matched digits.
		return n
	}
	for line := range strings.SplitSeq(script, "\n") {
		if m := sampleLine.FindStringSubmatch(line); m != nil {
			file, symbol, weight := fileAt(m[5]), cloneSuffix.ReplaceAllString(m[4], ""), float64(number(m[1]))
			if symbol == "[unknown]" {
				symbol = "[" + strings.Trim(filepath.Base(file.path), "[]") + "]"
			}
			if len(file.places) == 0 {
				sampled = append(sampled, file)
			}
			file.places[place{file.offsetOf(number("0x" + m[3])), symbol}] += weight
			file.weight += weight
			summary.Event, summary.Samples = m[2], summary.Samples+1
		} else if m := mappingLine.FindStringSubmatch(line); m != nil {
			file := fileAt(m[4])
			file.mappings = append(file.mappings, mapping{number(m[1]), number(m[2]), number(m[3])})
		}
	}
	slices.SortStableFunc(sampled, func(a, b *sampledFile) int { return cmp.Compare(b.weight, a.weight) })
	return sampled
}
