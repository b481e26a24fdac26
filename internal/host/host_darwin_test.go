package host

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func macSays(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.Command(command[0], command[1:]...).Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(out))
}

func TestFactsAgreeWithTheMacsOwnTools(t *testing.T) {
	state := ReadState()
	require.Contains(t, []string{ThermalNominal, ThermalFair, ThermalSerious, ThermalCritical}, state.Thermal)
	require.Equal(t, strings.Contains(macSays(t, "pmset", "-g", "ps"), "'AC Power'"), state.Power == PowerMains)
	require.Contains(t, OS(), macSays(t, "sw_vers", "-buildVersion"))
}

func TestKeepAwakeHoldsAPowerAssertion(t *testing.T) {
	held := func() bool {
		out, err := exec.Command("pmset", "-g", "assertions").Output()
		return err == nil && strings.Contains(string(out), "kernelfarm is measuring a kernel")
	}
	release, err := KeepAwake()
	require.NoError(t, err)
	defer release()
	require.Eventually(t, held, 30*time.Second, 200*time.Millisecond)
}
