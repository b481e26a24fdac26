package report

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

func TestAHeaderTellsItsEntriesApart(t *testing.T) {
	on := func(chip string) suite.Tuned {
		return suite.Tuned{ID: job.ID{Name: "a/b"}, Chip: chip, Defines: job.Defines{"ROWS": "4", "FAST": "true", "TYPE": `"float"`, "COLS": `"=n"`}}
	}
	one, err := TunedHeader([]suite.Tuned{on("x\n#error \\")})
	require.NoError(t, err)
	require.Regexp(t, `^//.*\n#pragma once\n//.*\.\n#define FAST 1\n#define ROWS 4\n#define TYPE float\n$`, one)
	two, err := TunedHeader([]suite.Tuned{on("NVIDIA H100"), on("Xeon(R)")})
	require.NoError(t, err)
	require.Regexp(t, `(?s)#define TUNED_NVIDIA_H100_ROWS 4\n.*#define TUNED_XEON_R_ROWS 4\n`, two)
	_, err = TunedHeader([]suite.Tuned{on("a b"), on("a-b")})
	require.ErrorContains(t, err, "would both define")
}
