package e2e

import (
	"testing"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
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
	suite := host.WriteFile("one.yaml", `suite: one
benchmarks:
  - {name: forward, op: attention-forward, timer: none, params: {batch: 1, heads: 4, seq: 6, head_dim: 2}}
`)
	run("bench", suite).Expect(4, "trying again", "1 lost")

	// A card that is there but broken is missed even where no --backend names it.
	host.Setenv("POPLAR_DOUBLE_INVENTORY", `{"devices": [{"id": "0", "ipu error state": "memory errors"}]}`)
	flags = flags[2:]
	run("bench", suite).Expect(4, "no IPU is healthy", "1 lost", "1 ok")
	run("doctor").Expect(4, "no IPU is healthy")
}
