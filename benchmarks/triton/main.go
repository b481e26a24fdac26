// Command triton sets the farm's times for a suite's Python kernels on CUDA beside those of Triton's own benchmarks:
// cold beside do_bench, and warm beside do_bench_cudagraph and beside do_bench without its flush.
package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/program"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite"
)

//go:embed peer.py
var peerScript string

func main() {
	python := flag.String("python", cmp.Or(os.Getenv("KFARM_PYTHON"), "python3"), "a Python that has Triton")
	variant := flag.String("variant", "", "only the kernel of this name")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: triton [-python PATH] [-variant NAME] SUITE.yaml")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *python, *variant); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(file, python, variant string) (err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	parsed, err := suite.Parse(file, string(text))
	if err != nil {
		return err
	}
	var specs []job.Spec
	for _, spec := range parsed.All().Jobs([]string{backend.CUDA}, suite.Settings{Seed: 1}) {
		// The peer makes its own tensors, which a module does not declare.
		ofModule := spec.Operation != nil && spec.Operation.Module != ""
		if spec.Kernel != nil && spec.Kernel.Framework != "" && !ofModule && (variant == "" || variant == spec.Variant) {
			specs = append(specs, spec)
		}
	}
	if len(specs) == 0 {
		return fmt.Errorf("%s has no such Python kernel for CUDA", file)
	}
	options := measure.Options{Config: protocol.Config{Options: map[string]string{kernels.PythonOption: python}}}
	if options.Files.Dir, err = filepath.Abs(filepath.Dir(file)); err != nil {
		return err
	}
	if options.Config.CacheDir, err = os.MkdirTemp("", "kfarm-triton"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(options.Config.CacheDir)) }()
	device, err := cuda.Backend.Open(options.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, device.Close()) }()
	theirs, err := askPeer(python, options.Files.Dir, specs)
	if err != nil {
		return err
	}
	fmt.Printf("%s; microseconds\n\n| Case | Kernel | Cold | `do_bench` | Warm | `do_bench_cudagraph` | `do_bench`, no flush |\n", device.Info().Chip)
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- |")
	for i, spec := range specs {
		ours := map[bool]float64{}
		for _, cold := range []bool{true, false} {
			spec.Cold, spec.Timer = cold, job.TimerDevice
			result := measure.Run(spec, device, options)
			if result.Seconds == nil {
				return fmt.Errorf("%s: %s: %s", spec.ID, result.Status, result.Reason)
			}
			ours[cold] = *result.Seconds
		}
		fmt.Printf("| %s | %s | %.2f | %s | %.2f | %s | %s |\n", spec.Name, spec.Variant, 1e6*ours[true], beside(ours[true], theirs[i].Cold),
			1e6*ours[false], beside(ours[false], theirs[i].Graph), beside(ours[false], theirs[i].Unflushed))
	}
	return nil
}

// beside gives the peer's time, and how far ours is from it.
func beside(ours, theirs float64) string {
	return fmt.Sprintf("%.2f (%+.1f%%)", 1e6*theirs, 100*(ours/theirs-1))
}

type peerTimes struct{ Cold, Graph, Unflushed float64 }

func askPeer(python, dir string, specs []job.Spec) (times []peerTimes, err error) {
	var requests []any
	for _, spec := range specs {
		operation, err := op.Parse(spec)
		if err != nil {
			return nil, err
		}
		dtype, tensors := tensor.DType(spec.DType), new(tensor.Set)
		operation.Declare(tensors, dtype)
		p, err := program.Resolve(spec.Kernel, program.Case{Tensors: tensors, Params: op.Values(operation), DType: dtype, Defines: spec.Defines})
		if err != nil {
			return nil, err
		}
		var inputs []string
		for _, t := range tensors.All() {
			if t.IsInput() {
				inputs = append(inputs, t.Name)
			}
		}
		requests = append(requests, map[string]any{"Program": p, "Tensors": tensors.All(), "Inputs": inputs})
	}
	request, err := json.Marshal(requests)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(python, "-B", "-c", peerScript)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(request), os.Stderr
	reply, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("the peer: %w", err)
	}
	err = json.Unmarshal(reply, &times)
	return times, err
}
