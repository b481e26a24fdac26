package cuda

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// toolkit is what this machine has of the CUDA toolkit beyond NVRTC. Either part may be missing.
type toolkit struct {
	nvcc     string
	includes []string
}

// findToolkit looks beside the folders of libraries, and for nvcc on the PATH too.
func findToolkit(libraryDirs []string) (kit toolkit) {
	var roots []string
	for _, dir := range libraryDirs {
		if dir != "" {
			roots = append(roots, filepath.Dir(dir))
		} else if onPath, err := exec.LookPath("nvcc"); err == nil {
			if target, err := filepath.EvalSymlinks(onPath); err == nil {
				roots = append(roots, filepath.Dir(filepath.Dir(target)))
			}
			kit.nvcc = onPath
		}
	}
	for _, root := range roots {
		if nvcc, err := exec.LookPath(filepath.Join(root, "bin", "nvcc")); err == nil && kit.nvcc == "" {
			kit.nvcc = nvcc
		}
		targets, _ := filepath.Glob(filepath.Join(root, "targets", "*", "include")) // A root that is no pattern has no targets.
		for _, dir := range append(targets, filepath.Join(root, "include")) {
			// The system's own headers are of no use to NVRTC.
			if _, err := os.Stat(filepath.Join(dir, "cuda_fp16.h")); err == nil && kit.includes == nil && dir != "/usr/include" {
				kit.includes = []string{dir, filepath.Join(dir, "cccl")}
			}
		}
	}
	return kit
}

// identity changes when the toolkit or the host's compiler is replaced, and runs neither.
func (kit toolkit) identity() (identity string) {
	hostCompiler, _ := exec.LookPath("g++")
	for _, path := range slices.Concat([]string{kit.nvcc, hostCompiler}, kit.includes) {
		if info, err := os.Stat(path); err == nil {
			identity += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return identity
}

var (
	nvccRelease = regexp.MustCompile(`, V((\d+)[\d.]*)`)
	// unfitNVCC matches the failures of an nvcc that could compile nothing for this machine.
	unfitNVCC = regexp.MustCompile(`Failed to preprocess host compiler|unsupported (GNU|clang) version|cannot execute .cc1plus|(gcc|g\+\+): (No such file|not found)`)
	// startsWork matches the symbols through which code starts a thread or a process.
	startsWork = regexp.MustCompile(`^(pthread_create|thrd_create|clone3?|v?fork|posix_spawnp?|system|popen|timer_create|GOMP_parallel.*|__kmpc_fork_call|_ZNSt6thread15_M_start_thread.*)$`)
)

func (c *compiler) nvccVersion(kit toolkit) (string, error) {
	if kit.nvcc == "" {
		return "", backend.NoTool("this kernel needs nvcc, which is not on the PATH, under CUDA_HOME or in /usr/local/cuda")
	}
	output, err := exec.Command(kit.nvcc, "--version").CombinedOutput()
	release := nvccRelease.FindStringSubmatch(string(output))
	if err != nil || release == nil {
		return "", backend.NoTool("%s does not run (%v): %s", kit.nvcc, err, output)
	}
	if major, _ := strconv.Atoi(release[2]); major > c.newestCUDA {
		return "", backend.NoTool("nvcc %s is newer than the driver, which runs code of CUDA %d", release[1], c.newestCUDA)
	}
	return release[1], nil
}

func (c *compiler) runNVCC(u unit, kit toolkit, dir string) (made compiled, err error) {
	made.Compiler = pathNVCC
	if made.Version, err = c.nvccVersion(kit); err != nil {
		return made, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return made, err
	}
	work, err := os.MkdirTemp(dir, "nvcc-")
	if err != nil {
		return made, backend.Transient("the compile cache: %w", err)
	}
	defer os.RemoveAll(work)
	source := filepath.Join(work, unitFile)
	if err := writeFile(source, []byte(u.text(u.dir))); err != nil {
		return made, err
	}

	output := []string{"-cubin", "-o", filepath.Join(dir, cubinFile)}
	if u.callsHost() {
		output = []string{
			"-shared", "-Xcompiler=-fPIC", "-Xlinker=-Bsymbolic,--no-undefined", "--default-stream=per-thread",
			"--keep", "--keep-dir", work, "-o", filepath.Join(dir, libraryFile),
		}
	}
	virtual := strings.Replace(c.architecture, "sm", "compute", 1)
	run := func(options ...string) ([]byte, error) {
		command := exec.Command(kit.nvcc, slices.Concat(options, []string{source}, u.flags("-gencode=arch="+virtual+",code="+c.architecture))...)
		command.Dir = u.dir
		return command.CombinedOutput()
	}
	var finding sync.WaitGroup
	var findingLog []byte
	var findingErr error
	ptx := filepath.Join(work, "symbols.ptx")
	if u.kernels() != nil {
		finding.Go(func() { findingLog, findingErr = run("-ptx", "-DKFARM_FIND_SYMBOLS", "-o", ptx) })
	}
	printed, err := run(output...)
	finding.Wait()
	if err == nil && findingErr != nil {
		printed, err = findingLog, findingErr
	}
	log := u.tidy(strings.ReplaceAll(string(printed), work+"/", ""))
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
	case job.CauseOfExit(err) == job.CauseKilled:
		return made, fmt.Errorf("nvcc: %w", err)
	case !exited || unfitNVCC.MatchString(log) || strings.Contains(log, "Unsupported gpu architecture '"+virtual):
		return made, backend.NoTool("nvcc %s cannot compile on this machine (%w): %s", made.Version, err, log)
	default:
		return made, rejection(fromFirstError(log))
	}
	if log != "" {
		c.warn(u.Program, log)
	}
	if made.Symbols, err = u.readSymbols(ptx); err != nil || !u.callsHost() {
		return made, err
	}
	stem := strings.TrimSuffix(source, ".cu")
	if err := requireNoThreads(stem + ".o"); err != nil {
		return made, err
	}
	cubins, err := filepath.Glob(stem + ".*cubin")
	if err != nil || len(cubins) == 0 {
		return made, backend.Unbuilt("nvcc made no machine code for %s: leave the architecture out of the flags", c.architecture)
	}
	return made, os.Rename(cubins[0], filepath.Join(dir, cubinFile))
}

// readSymbols finds what the variables of KFARM_NAME point to.
func (u unit) readSymbols(ptx string) (map[string]string, error) {
	if u.kernels() == nil {
		return nil, nil
	}
	text, err := os.ReadFile(ptx)
	symbols := map[string]string{}
	for i, l := range u.Launches {
		if match := regexp.MustCompile(fmt.Sprintf(`\b`+kernelSymbol+` = ([\w$]+);`, i)).FindSubmatch(text); match != nil {
			symbols[l.Entry] = string(match[1])
		}
	}
	return symbols, err
}

// requireNoThreads refuses host code that could go on feeding the GPU after its entry has returned.
func requireNoThreads(object string) error {
	file, err := elf.Open(object)
	if err != nil {
		return err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	for _, s := range symbols {
		if s.Section == elf.SHN_UNDEF && startsWork.MatchString(s.Name) {
			return fmt.Errorf("the host code can start a thread or a process (it calls %s), whose work would not be timed", readable(s.Name))
		}
	}
	return err
}
