package metal

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

func TestCodeFollowsTheSourceAndNotItsComments(t *testing.T) {
	d, spec := openDevice(t), conformanceJob(t, "1x1x1/matmul", backend.Tuned)
	code := requireOK(t, spec, d).Conditions.Code
	planned := func() string {
		p, err := newProgram(taskOf(t, spec))
		require.NoError(t, err)
		return d.digest(p)
	}
	damage(t, "matmul.metal", "struct Product {", "/* A\nshape. */\n\n  struct Product { // Of C.", 1)
	require.Equal(t, code, planned())
	damage(t, "common.h", "(a + b - 1)", "(a + b - 2)", 1)
	require.NotEqual(t, code, planned())
}

func TestSourcesThatMayCompileApartStayApart(t *testing.T) {
	for _, pair := range [][2]string{
		{`f("//", 1);`, `f("//", 2);`},
		{`f('"', "//", 1);`, `f('"', "//", 2);`},
		{`f(1'000, "'//", 1);`, `f(1'000, "'//", 2);`},
		{"#define A 1\nx", "#define A 1 x"},
		{"// \\\nx;", "// \nx;"},
		{"int x = __LINE__;", "\nint x = __LINE__;"},
		{"a/**/b", "ab"},
	} {
		require.NotEqual(t, bareSource(pair[0]), bareSource(pair[1]))
	}
}
