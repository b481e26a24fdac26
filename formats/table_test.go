package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/formats"
)

type readingCase struct {
	name, input string
	options     options
	want        string
}

func checkReadings(t *testing.T, cases []readingCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, got, _ := strings.Cut(reading(t, []byte(c.input), c.options), "\n")
			assert.Equal(t, c.want+"\n", got)
		})
	}
}

func TestEveryFigureIsKept(t *testing.T) {
	checkReadings(t, []readingCase{
		{"only a rate", "kernel,TFLOPS\ngemm,150\n", options{}, "gemm | ok | 150 TFLOP/s"},
		{"only cycles", "kernel,cycles\na,150\nb,0\n", options{}, "a | ok | 150 cycles\nb | lost | the harness gave 0 cycles, which is no measurement"},
		{"zero bytes", "kernel,workspace (MB)\na,0\n", options{}, "a | ok | workspace=0 MB lower"},
		{"a count of zero", "kernel,spills\na,0\n", options{Better: formats.Lower}, "a | ok | spills=0 lower\nnote: the columns \"spills\" were read as figures"},
		{"the unit outranks the flag", "name,value,unit\na,3,ops/ms\n", options{Better: formats.Lower}, "a | ok | value=3 ops/ms higher"},
		{"the row outranks the unit", "name,value,unit,better\na,3,MB,higher\n", options{}, "a | ok | value=3 MB higher"},
		{"an unknown unit", "name,value,unit\na,3,widgets\n", options{},
			"a | ok | value=3 widgets\nnote: the unit \"widgets\" has no known direction, so figures in it are not judged; --better gives one"},
		{"statistics beside the median", "kernel,min_ms,p50_ms,p99_ms,stddev,calls\na,0.5,1,3,0.1,7\n", options{},
			"a | ok | 0.001 s | min_ms=0.0005 s side | p99_ms=0.003 s side | stddev=0.1 side | calls=7 side"},
		{"CPU time beside the GPU's", "name,cpu_time_ms,gpu_time_ms\na,5,1\n", options{}, "a | ok | 0.001 s | cpu_time_ms=0.005 s side"},
		{"independent figures", "name,time_ms,compile_time_s,peak_mem_mb\na,5,1,30\n", options{}, "a | ok | 0.005 s | compile_time_s=1 s lower | peak_mem_mb=30 mb lower"},
		{"a row's own fields", "name,variant,dtype,max_error,time_us\na,x,f16,0.001,5\na,y,f16,nan,4\n", options{},
			"a | ok | as x,f16 | 5e-06 s | 0.001 off\na | incorrect | as y,f16 | its largest error is NaN"},
		{"the same in JSON", `{"name":"a","variant":"x","dtype":"f16","max_error":0.001,"cycles":9,"metrics":{"stddev":2,"peak_mb":3}}`, options{},
			"a | ok | as x,f16 | 9 cycles | 0.001 off | peak_mb=3 mb lower | stddev=2 side"},
		{"one figure in two units", "name,value,unit\na,1,MB\na,3000,kB\n", options{}, "a | ok | value=2 MB lower"},
		{"rates and costs of different things", "name,tokens/s,req/s,ms/token,allocs/op\na,1,2,3,4\n", options{},
			"a | ok | tokens/s=1 tokens/s higher | req/s=2 req/s higher | ms/token=3 ms/token lower | allocs/op=4 allocs/op lower"},
		{"phases are no implementations", "name,compile_ms,run_ms\na,900,1\n", options{}, "a | ok | 0.001 s | compile_ms=0.9 s lower"},
		{"but one may be named like a phase", "name,eager_ms,compile_ms\na,2,1\n", options{}, "a | ok | as eager, | 0.002 s\na | ok | as compile, | 0.001 s"},
		{"Nsight Compute's mean duration", "ID,Process ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,1,k,gpu__time_duration.avg,us,4\n", options{}, "k | ok | 4e-06 s"},
		{"a benchmark's own counters", "Benchmark  Time  CPU  Iterations\na  1 s  1 s  1 free_mem=2 items_per_second=3/s peak_mem=4 tokens_per_second=5/s\n", options{},
			"a | ok | 1 s | cpu_time=1 s side | free_mem=2 | items_per_second=3 items/s side | peak_mem=4 lower | tokens_per_second=5 tokens/s higher"},
		{"a row of units", "name,time,TFLOPS\n,us,-\na,2,3\n", options{}, "a | ok | 2e-06 s | 3 TFLOP/s"},
		{"counters without a duration", `"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"` + "\n0,1,k,dram__bytes.sum,Mbyte,4.5\n", options{},
			"k | ok | dram__bytes.sum=4.5 Mbyte lower"},
	})
}

func TestDifferentThingsStayApart(t *testing.T) {
	const numbered = "\nnote: \"a\" is the name of different benchmarks, so the later ones are numbered"
	sections := func(line int, text string) string {
		return fmt.Sprintf("a | ok | 0.001 s\na #2 | ok | 0.004 s | [0.003 0.005]\nnote: line %d is not a row, and was left out: %q", line, text) + numbered
	}
	const googleHeader = "Benchmark  Time  CPU  Iterations\n"
	checkReadings(t, []readingCase{
		{"a repeat's number", "kernel,run,seed,pid,time_ms\na,1,5,100,1\na,2,6,101,3\n", options{}, "a | ok | 0.002 s | [0.001 0.003]"},
		{"a repeat's number in other spellings", "kernel,run,id,run_id,ms\na,run-1,9f86d081,red-fox,1\na,run-2,2c26b46b,blue-owl,3\n", options{}, "a | ok | 0.002 s | [0.001 0.003]"},
		{"words in place of that number", ",kernel,run,ms\nf16,a,cold,3\nf16,a,warm,1\n", options{}, "a/f16/run=cold | ok | 0.003 s\na/f16/run=warm | ok | 0.001 s"},
		{"such words ignored", "kernel,run,ms\na,cold,3\na,warm,1\n", options{Columns: formats.Columns{"run": "ignore"}}, "a | ok | 0.002 s | [0.003 0.001]"},
		{"such words in JSON", `{"name":"a","id":"m8","seconds":1} {"name":"a","id":"m64","seconds":3}`, options{}, "a/id=m8 | ok | 1 s\na/id=m64 | ok | 3 s"},
		{"amounts of work", "name,flop,ms\na,8,1\na,64,3\n", options{}, "a | ok | 0.001 s | flop=8 side\na #2 | ok | 0.003 s | flop=64 side" + numbered},
		{"a comment among rows", "name,ms\na,1\n# f32\na,3\na,5\n", options{}, sections(3, "# f32")},
		{"a heading among aligned rows", "name   ms\na      1\n== f32 ==\na      3\na      5\n", options{}, sections(3, "== f32 ==")},
		{"a heading among Markdown's rows", "| name | ms |\n|--|--|\n| a | 1 |\n## f32\n| a | 3 |\n| a | 5 |\nThe end.\n", options{}, sections(4, "## f32")},
		{"a row as a heading", "| name | ms |\n|--|--|\n| a | 1 |\n| **f32** | |\n| a | 3 |\n", options{}, "a | ok | 0.001 s\na #2 | ok | 0.003 s" + numbered},
		{"a row that was not run", "name,ms\na,1\nb,\na,3\n", options{}, "a | ok | 0.002 s | [0.001 0.003]"},
		{"NVTX ranges", "ID,Process ID,Kernel Name,thread Domain:Push/Pop_Range,Metric Name,Metric Unit,Metric Value\n" +
			"0,1,a,7 small,Duration,ms,1\n1,1,a,7 large,Duration,ms,3\n", options{}, "a | ok | 0.001 s\na #2 | ok | 0.003 s" + numbered},
		{"an unknown column", "kernel,gpu,time_ms\na,A,1\na,B,3\n", options{}, "a/gpu=A | ok | 0.001 s\na/gpu=B | ok | 0.003 s"},
		{"a column of one value", "kernel,gpu,time_ms\na,B,3\n", options{}, "a/gpu=B | ok | 0.003 s"},
		{"any order and spelling", "tile,K,M,ms,kernel\n\"64,128\",\"2,048\",256.0,1.5,a\n", options{}, "a/M=256/K=2048/tile=64,128 | ok | 0.0015 s"},
		{"settings with units", "kernel,size (KB),sparsity (%),timeout_s,GB/s\na,4,50,9,10\n", options{}, "a/size (KB)=4/sparsity (%)=50/timeout_s=9 | ok | 10 GB/s"},
		{"S is a length", "B,S,fwd_ms,bwd_ms\n1,3,0.5,1.5\n", options{}, "B=1/S=3 | ok | fwd_ms=0.0005 s lower | bwd_ms=0.0015 s lower"},
		{"words under a figure's header", "name,runtime,direction,time_ms\na,cuda,fwd,1\n", options{}, "a/direction=fwd/runtime=cuda | ok | 0.001 s"},
		{"a fraction", "name,alpha,ms\na,0.5,1\n", options{},
			"a/alpha=0.5 | ok | 0.001 s\nnote: the column \"alpha\" is part of each name; if it is a figure, give --columns 'alpha=metric' or its unit"},
		{"a remark", "name,ms,note\na,1,cold\na,2,warm\n", options{}, "a | ok | 0.001 s\na #2 | ok | 0.002 s" + numbered},
		{"two sections", "# f16\n| op | ms |\n|--|--|\n| a | 1 |\n\n# f8\n| op | ms |\n|--|--|\n| a | 2 |\n", options{}, "a | ok | 0.001 s\na #2 | ok | 0.002 s" + numbered},
		{"a history's shapes", "commit, size, a (ms)\nc1, 4, 1\nc1, 8, 3\n", options{}, "a/size=4 | ok | 0.001 s | c1,,\na/size=8 | ok | 0.003 s | c1,,"},
		{"fields in JSON", `{"name":"a","M":8,"seconds":1,"run":1} {"name":"a","seconds":2,"p":{"k":1}} {"run":2,"seconds":3,"M":8,"name":"a"}`, options{},
			"a/M=8 | ok | 2 s | [1 3]\na/p.k=1 | ok | 2 s"},
		{"Google's duplicates", googleHeader + "a  1 s  1 s  1\na  3 s  3 s  1\n", options{}, "a | ok | 1 s | cpu_time=1 s side\na #2 | ok | 3 s | cpu_time=3 s side" + numbered},
		{"Google's repetitions", googleHeader + "a  1 s  1 s  1\na  3 s  3 s  1\na_mean  2 s  2 s  2\na_stddev  1 s  1 s  2\na_cv  70 %  70 %  2\n", options{},
			"a | ok | 2 s | [1 3] | cpu_time=2 s side"},
		{"llama-bench on two GPUs", `{"model_type":"m","gpu_info":"A","n_prompt":0,"n_gen":8,"avg_ns":1e9} {"model_type":"m","gpu_info":"B","n_prompt":0,"n_gen":8,"avg_ns":2e9}`, options{},
			"m/tg8 | ok | 1 s | tokens_per_second=8 tokens/s side\nm/tg8 gpu_info=B | ok | 2 s | tokens_per_second=4 tokens/s side"},
	})
}

func TestTablesAsPeopleWriteThem(t *testing.T) {
	checkReadings(t, []readingCase{
		{"units in cells, a failure and a total", "| op | mine | torch |\n|---|---|---|\n| `a` | OOM | 900 us ± 5 us |\n| **Total** | 0 ms | 0.9 ms |\n", options{},
			"a | crashed | as mine, | mine is OOM\na | ok | as torch, | 0.0009 s\nnote: line 4, \"Total\", sums up other rows, and was left out"},
		{"a kernel called sum", "name,ms\nb,1\nsum,2\n", options{}, "b | ok | 0.001 s\nsum | ok | 0.002 s"},
		{"rows that may sum up", "name,ms\nTOTAL,2\nb,1\nAverage,3\n", options{}, "TOTAL | ok | 0.002 s\nb | ok | 0.001 s\nAverage | ok | 0.003 s\n" +
			"note: line 2, \"TOTAL\", was read as a benchmark; remove it if it sums up other rows\n" +
			"note: line 4, \"Average\", was read as a benchmark; remove it if it sums up other rows"},
		{"counts of faults", "name,ms,mismatches,exit_code,allclose\na,1,0.0,0,True\nb,2,17,0,True\nc,3,0,139,True\nd,4,0,0,False\n", options{},
			"a | ok | 0.001 s\nb | incorrect | mismatches is 17\nc | crashed | exit_code is 139\nd | incorrect | allclose is False"},
		{"GoogleTest 1.10's skip", `<!-- x --> <testsuite><testcase name="a" status="run" result="skipped" time="0"/></testsuite>`, options{}, "a | unsupported | the test was skipped"},
		{"a benchmark called total", "name,ms\nb,1\ntotal,2\n", options{Columns: formats.Columns{"name": "name"}}, "b | ok | 0.001 s\ntotal | ok | 0.002 s"},
		{"aligned, with blanks", "kernel      size    time (ms)   GB/s\ncopy        1024    0.5         12.5\nbig copy    2048    1.5\nDone in 3 4\n", options{},
			"copy/size=1024 | ok | 0.0005 s | 12.5 GB/s\nbig copy/size=2048 | ok | 0.0015 s\nnote: line 4 is not a row, and was left out: \"Done in 3 4\""},
		{"in a write-up", "```\nname,ms\na,1\n```\nSo, it is fast.\n", options{}, "a | ok | 0.001 s"},
		{"under a long log", strings.Repeat("step 1\n", 2000) + "| name | Axis 1 | ms |\n|--|--|--|\n| a | x | 1 |\n", options{}, "a/Axis 1=x | ok | 0.001 s"},
		{"single spaces", "kernel time_ms\ncopy 0.5\n", options{}, "copy | ok | 0.0005 s"},
		{"a grid", "+---+---+\n| name | ms |\n+===+===+\n| a | 1 |\n+---+---+\n| b | 2 |\n+---+---+\n", options{}, "a | ok | 0.001 s\nb | ok | 0.002 s"},
		{"several figures an implementation", "name,mine (ms),torch (ms),mine memory (MB),mine (TFLOPS)\na,5,1,30,7\n", options{},
			"a | ok | as mine, | 0.005 s | 7 TFLOP/s | memory=30 MB lower\na | ok | as torch, | 0.001 s"},
		{"verdicts", "name,ms,passed,error\na,1,true,\nb,2,false,\nc,3,,no device\n", options{},
			"a | ok | 0.001 s\nb | incorrect | passed is false\nc | crashed | error is no device"},
		{"verdicts under any header", "name,ms,validation\na,1,PASS\nb,2,FAIL\n", options{}, "a | ok | 0.001 s\nb | incorrect | validation is FAIL"},
		{"the unit given", "N,cuBLAS,Triton\n256.0,4.5,4.25\n", options{Unit: "ms"},
			"N=256 | ok | as cuBLAS, | 0.0045 s\nN=256 | ok | as Triton, | 0.00425 s\nnote: the columns \"cuBLAS, Triton\" were read as figures"},
		{"the columns named", "what,took,junk,who,hit\na,4,7,x,0.5\n",
			options{Columns: formats.Columns{"what": "name", "Took": "ms", "junk": "ignore", "who": "variant", "hit": "side"}}, "a | ok | as x, | 0.004 s | hit=0.5 side"},
	})
}

func TestDoubtfulTablesAreRefused(t *testing.T) {
	for _, c := range []struct {
		input   string
		columns formats.Columns
		want    string
	}{
		{"M,N,cuBLAS,Triton\n256.0,256.0,4.5,4.25\n", nil, `the columns "cuBLAS, Triton" have no unit`},
		{"kernel,mine (mss),torch (ms)\na,1.5,2\n", nil, `the column "mine (mss)" has the unit "mss", which is not known; is it ms?`},
		{"kernel,time (days)\na,1\n", nil, `the column "time (days)" has the unit "days"`},
		{"kernel,ms,bandwidth (GB/z)\na,1,3\n", nil, `bandwidth (GB/z): "GB/z" is not a unit of bandwidth`},
		{"kernel,ms,TFLPOS\na,1,3.5\n", nil, `the column "TFLPOS"`},
		{"kernel,value,unit\na,1.5,usecnd\n", nil, `line 2: value: the unit "usecnd" is not known; is it usecond?`},
		{`{"name":"a","value":1,"unit":"TFLPOS"}`, nil, "is it TFLOPS?"},
		{"[I] Enqueue Time: min = 0.3 ms\n[I] Enqueue Time: min = 0.4 ms\n", nil, "none of the known formats"},
		{"name,time_ms,time_ms\na,1,2\n", nil, `two columns are called "time_ms"`},
		{"| name | ms |\n|--|--|\n| a | 1 |\n| b | 2", nil, "line 4: the row \"| b | 2\" is cut short"},
		{"name  ms\na     1\nb     2    3    4\n", nil, "line 3: the row does not line up"},
		{"     N  ...  a (ms)\n0  1.0  ...     2.5\n", nil, "pandas has left out"},
		{"name,ms\na,1\n", formats.Columns{"size": "parameter"}, `no header is "size"`},
		{"name,ms\na,1\n", formats.Columns{"name": "shade"}, `"name" is said to hold "shade"`},
	} {
		_, err := parse([]byte(c.input), options{Columns: c.columns})
		assert.ErrorContains(t, err, c.want, "%q", c.input)
	}
}

func TestAHarnessOwnOrigin(t *testing.T) {
	for host, want := range map[string]string{"gpu-01.example.org": "gpu-01", "127.0.0.1": "", "::1": "", "localhost.localdomain": "", "Sam's Mac": ""} {
		report, err := parse([]byte(`{"context":{"date":"soon","git_sha":"abc1234","host_name":"`+host+`"},"benchmarks":[{"name":"a","real_time":1}]}`), options{})
		require.NoError(t, err)
		assert.Equal(t, formats.Origin{Commit: "abc1234", Machine: want, Harness: true}, *report.Measurements[0].Origin, host)
	}
}

func TestTwoCommitsStayApartInOneRun(t *testing.T) {
	report, err := formats.ReadFile("testdata/llama-two-commits.jsonl", options{})
	require.NoError(t, err)
	report.Refile(func(formats.Origin) formats.Origin { return formats.Origin{Commit: "given"} })
	requirePromises(t, report)
	first, second := report.Measurements[0], report.Measurements[1]
	assert.Equal(t, []any{first.Name + " #2", 1.0, 2.0, "given"}, []any{second.Name, *first.Seconds, *second.Seconds, second.Commit})
}
