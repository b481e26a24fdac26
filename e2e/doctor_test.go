package e2e

import (
	"testing"

	"github.com/kernelfarm/kernelfarm/internal/farmtest"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
)

func TestADeviceThatDoesNotRunItsCasesDoesNotPass(t *testing.T) {
	scenario := iputest.NewScenario(t)
	flags := []string{"--backend", "ipu", "--option", ipu.OptionWait + "=100ms"}
	for name, value := range iputest.Options(t) {
		flags = append(flags, "--option", name+"="+value)
	}
	host := farmtest.NewHost(t)
	run := func(args ...string) farmtest.Output { return host.Run(append(args, flags...)...) }
	run("doctor").Expect(0, "self-test pass")

	// The graphs that it has just compiled still run. The rest of the table does not fit.
	host.Setenv("POPLAR_DOUBLE_FAIL_AT", "compile")
	host.Setenv("POPLAR_DOUBLE_FAULT", "memory")
	run("doctor", "--full").Expect(4, " ok", "does not fit in the IPU's memory", "self-test incomplete")

	host.Setenv("POPLAR_DOUBLE_FAIL_AT", "")
	scenario.Hold(0)
	scenario.Hold(1)
	run("bench", host.WriteFile("one.yaml", `suite: one
benchmarks:
  - {name: forward, op: attention-forward, timer: none, params: {batch: 1, heads: 4, seq: 6, head_dim: 2}}
`)).Expect(4, "trying again", "1 lost")
}
