package backend

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
)

func TestOnlySettingsThatChangeAJobsSpeedAreListed(t *testing.T) {
	on := func(backend, variant string) job.Spec {
		return job.Spec{ID: job.ID{Backend: backend, Variant: variant}}
	}
	cores := runtime.GOMAXPROCS(0)
	standard := protocol.Config{Threads: cores, Options: map[string]string{"cpu.path": string(isa.Available()[0]), "cuda.path": "auto", "cuda.device": "1"}}
	assert.Empty(t, Settings(standard, on(CPU, Auto)))
	assert.Empty(t, Settings(protocol.Config{}, on(CPU, Auto)))

	other := protocol.Config{Threads: cores + 1, Options: map[string]string{"cpu.path": "another", "cuda.path": "mma"}}
	threads := fmt.Sprint(" threads=", cores+1)
	assert.Equal(t, "cpu.path=another"+threads, Settings(other, on(CPU, Tuned)))
	assert.Equal(t, "cuda.path=mma", Settings(other, on(CUDA, Tuned)))
	assert.Equal(t, "cpu.path=another cuda.path=mma"+threads, Settings(other, on(CPU, Auto)))
	assert.Empty(t, Settings(other, on(Metal, Tuned)))
	assert.Empty(t, Settings(other, job.Spec{ID: job.ID{Backend: CPU}, Command: &job.Command{}}))
}
