package samplefarm

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// The machines that the story is about. They are in the first rack.
const (
	UpdatedMac = "mac-01"
	NoisyMac   = "mac-03"
	DrainedMac = "mac-04"
	AilingGPU  = "gpu-02"
)

// The versions of UpdatedMac's operating system. The other Macs stay on the first.
const (
	OldMacOS = "darwin 15.3 24D60"
	NewMacOS = "darwin 15.4 24E248"
)

// device has round figures of about the right size for its chip.
type device struct {
	backend, chip, path, driver string
	f32TFLOPs, f16TFLOPs, gbps  float64
	// overhead is the seconds that a synchronous call takes to do nothing.
	overhead float64
}

type machine struct {
	id, name, os string
	// devices has the accelerator last.
	devices []device
}

func newMachines(racks int) (machines []*machine) {
	mac := func(chip string, cpuTFLOPs, gpuTFLOPs, gbps float64) machine {
		return machine{name: "mac", os: OldMacOS, devices: []device{
			{backend.CPU, chip, "neon", "", cpuTFLOPs, 0, gbps / 3, 2e-6},
			{backend.Metal, chip, "simdgroup", "Metal 3", gpuTFLOPs, 1.1 * gpuTFLOPs, gbps, 180e-6},
		}}
	}
	const linux = "ubuntu 24.04"
	epyc := device{backend.CPU, "AMD EPYC 9354", "avx512", "", 3, 0, 300, 4e-6}
	rack := []machine{
		mac("Apple M3 Max", 1.3, 13, 380), mac("Apple M3 Max", 1.3, 13, 380), mac("Apple M2 Pro", 0.8, 6.5, 190), mac("Apple M1", 0.35, 2.4, 62),
		{name: "gpu", os: linux, devices: []device{epyc, {backend.CUDA, "NVIDIA H100 80GB HBM3", "wgmma", "570.86", 60, 800, 3000, 12e-6}}},
		{name: "gpu", os: linux, devices: []device{{backend.CUDA, "NVIDIA A100-SXM4-80GB", "mma", "570.86", 19, 290, 1800, 14e-6}}},
		{name: "ipu", os: "ubuntu 20.04", devices: []device{{backend.IPU, "GC200", "poplar", "Poplar 3.3.0", 30, 120, 8000, 250e-6}}},
		{name: "cpu", os: linux, devices: []device{epyc}},
	}
	counts := map[string]int{}
	for range racks {
		for _, m := range rack {
			counts[m.name]++
			m.id, m.name = fmt.Sprintf("00000000-0000-4000-8000-%012d", len(machines)+1), fmt.Sprintf("%s-%02d", m.name, counts[m.name])
			machines = append(machines, &m)
		}
	}
	return machines
}

func (m *machine) accelerator() device { return m.devices[len(m.devices)-1] }

func (m *machine) describe() (labels map[string]string, backends []string, devices []protocol.Device) {
	labels = map[string]string{"name": m.name, "os": "linux", "arch": "amd64", "chip": m.accelerator().chip, "synthetic": "true"}
	if strings.HasPrefix(m.os, "darwin") {
		labels["os"], labels["arch"] = "darwin", "arm64"
	}
	for _, d := range m.devices {
		labels[d.backend], backends = d.chip, append(backends, d.backend)
		devices = append(devices, protocol.Device{Backend: d.backend, Info: protocol.Info{Chip: d.chip, Driver: d.driver}})
	}
	return labels, backends, devices
}
