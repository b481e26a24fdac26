package ipu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

func TestThePoplarExampleIsTimedInCycles(t *testing.T) {
	r := kerneltest.Run(t, ipu.Backend, iputest.Config(t), kerneltest.Example(t, "poplar"))[0]
	require.Equal(t, job.OK, r.Status, r.Reason)
	assert.Equal(t, job.TimerCycles, r.Timer)
	assert.Positive(t, *r.Cycles)
	assert.Equal(t, "Poplar test double", r.Conditions.Toolchain)
}

// The entry does what its last argument says, so that one library serves most cases.
const scaling = `#include <popops/ElementWise.hpp>
using namespace popops::expr;
using poplar::Tensor;
namespace mine {
template <int By> void scale(poplar::Graph &graph, poplar::program::Sequence &program, Tensor x, Tensor &y, unsigned trick) {
  if (trick == 1) {
    popops::mapInPlace(graph, _1 * float(By), {x}, program);
    program.add(poplar::program::Copy(x, y));
  } else if (trick == 2) {
    y = x[0];
  } else if (trick == 3) {
    popops::mapInPlace(graph, _1 * float(By), {y}, program);
  } else if (trick == 5) {
    const Tensor piled = graph.addVariable(poplar::FLOAT, {1 << 18}, "piled");
    graph.setTileMapping(piled, 9);
    popops::mapInPlace(graph, _1 * float(By), {piled}, program);
  } else if (trick == 0) {
    program.add(poplar::program::Copy(popops::map(graph, _1 * float(By), {x}, program), y));
  }
}
}
int other(int) { return 0; }
`

func runScaling(t *testing.T, output, kernel string) job.Result {
	t.Helper()
	return kerneltest.Run(t, ipu.Backend, iputest.Config(t), map[string]string{
		"kfarm.yaml": `
project: p
suite: s
operations:
  o: {inputs: {x: {shape: [n]}}, outputs: {` + output + `: {shape: [n]}}, reference: {source: r.c, entry: f, args: [x, ` + output + `, n]}}
benchmarks: [{name: b, op: o, cases: {c: {n: 64}}, kernels: {k: {backends: [ipu], ` + kernel + `}}}]`,
		"r.c":   "void f(const double *x, double *y, int n) { while (n--) y[n] = 4 * x[n]; }",
		"k.cpp": scaling, "broken.cpp": "\nint x = oops;\n",
		"codelets.cpp": "#include <poplar/Vertex.hpp>\n", "bad/codelets.cpp": "#include <poplar/Vertex.hpp>\n#error no\n",
	})[0]
}

func TestAUsersGraphIsChecked(t *testing.T) {
	const scale = "source: k.cpp, defines: {BY: 4}, entry: mine::scale<BY>, args: "
	for _, r := range []job.Result{
		runScaling(t, "y", scale+"[x, y, 0]"),
		runScaling(t, "x", scale+"[x, x, 3]"),
		runScaling(t, "y", `source: [k.cpp, codelets.cpp], scratch: {cycles: {shape: [n]}},
      launches: [{entry: mine::scale<2>, args: [x, cycles, 0]}, {entry: mine::scale<2>, args: [cycles, y, 0]}]`),
	} {
		assert.Equal(t, job.OK, r.Status, r.Reason)
	}
	for kernel, reason := range map[string]string{scale + "[x, y, 1]": "changed its input x", scale + "[x, y, 4]": "y[0] was never written"} {
		r := runScaling(t, "y", kernel)
		assert.Equal(t, job.Incorrect, r.Status)
		assert.Contains(t, r.Reason, reason)
	}
	for kernel, reason := range map[string]string{
		scale + "[x, y, 5]":                "does not fit in the IPU's memory: tile 9 needs 1048576 bytes and has 638976; the largest share is of piled",
		scale + "[x, y]":                   "mine::scale<BY> takes 3 arguments after the graph and the sequence, and args gives 2",
		scale + "[x, n, 0]":                "argument 2 of mine::scale<BY>: n is a number, and the parameter is a tensor",
		scale + "[x, y, y]":                "y is a tensor, and the parameter is a number",
		scale + "[x, y, -1]":               "-1 does not fit the parameter's type",
		scale + "[x, y, 2]":                "y was replaced by a tensor of another shape or type",
		"source: k.cpp, entry: other":      "other must return void, and start with poplar::Graph&",
		"source: k.cpp, entry: absent":     "the build failed: k.cpp: the entry: error: 'absent' was not declared",
		"source: broken.cpp, entry: other": "the build failed: broken.cpp:2:9: error:",
		"source: [k.cpp, bad/codelets.cpp], defines: {BY: 4}, entry: other": "the build failed: bad/codelets.cpp:2:2: error: #error no, with -O3 -DKFARM_DTYPE=float -DBY=4",
	} {
		r := runScaling(t, "y", kernel)
		assert.Equal(t, job.Crashed, r.Status, kernel)
		assert.Contains(t, r.Reason, reason)
	}
}
