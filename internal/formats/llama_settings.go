package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
)

// llamaSettings are what tells two tests of one model apart: the name in Markdown, the name in
// JSON and CSV, and the values that llama-bench has had as its default.
var llamaSettings = []struct {
	short, field string
	defaults     []string
}{
	{"backend", "backends", nil},
	{"threads", "n_threads", nil},
	{"ngl", "n_gpu_layers", []string{"99", "-1"}},
	{"n_cpu_moe", "n_cpu_moe", []string{"0"}},
	{"n_batch", "n_batch", []string{"2048"}},
	{"n_ubatch", "n_ubatch", []string{"512"}},
	{"type_k", "type_k", []string{"f16"}},
	{"type_v", "type_v", []string{"f16"}},
	{"f16_kv", "f16_kv", []string{"1"}},
	{"fa", "flash_attn", []string{"0", "-1"}},
	{"nkvo", "no_kv_offload", []string{"0"}},
	{"sm", "split_mode", []string{"layer"}},
	{"main_gpu", "main_gpu", []string{"0"}},
	{"dev", "devices", []string{"auto"}},
	{"ts", "tensor_split", []string{"0"}},
	{"ot", "tensor_buft_overrides", []string{"none"}},
	{"cpu_mask", "cpu_mask", []string{"0x0"}},
	{"cpu_strict", "cpu_strict", []string{"0"}},
	{"poll", "poll", []string{"50"}},
	{"mmq", "mul_mat_q", []string{"1"}},
	{"mmap", "use_mmap", []string{"1"}},
	{"embd", "embeddings", []string{"0"}},
	{"nopo", "no_op_offload", []string{"0"}},
	{"noh", "no_host", []string{"0"}},
	{"fitt", "fit_target", []string{"0"}},
	{"fitc", "fit_min_ctx", []string{"0"}},
	// These are named only where they differ within a file.
	{"lm", "load_mode", llamaAnyValue},
	{"lazy_mode", "lazy_mode", llamaAnyValue},
	{"dio", "use_direct_io", llamaAnyValue},
	{"size", "model_size", llamaAnyValue},
	{"file", "model_filename", llamaAnyValue},
}

var llamaAnyValue = []string{"*"}

func (row llamaRow) settings() []string {
	values := make([]string, len(llamaSettings))
	for i, setting := range llamaSettings {
		switch values[i] = strings.TrimSpace(string(cmp.Or(row[setting.field], row[setting.short]))); values[i] {
		case "true":
			values[i] = "1"
		case "false":
			values[i] = "0"
		default:
			// A spreadsheet respells numbers.
			if value, err := notation.PointNumber(values[i]); err == nil {
				values[i] = strconv.FormatFloat(value, 'f', -1, 64)
			}
		}
	}
	return values
}

// namedLlamaTests appends to each name the settings that are not defaults, so that it is the same
// in any file. Tests that would still share a name also get the settings in which they differ.
func namedLlamaTests(tests []llamaTest) []Measurement {
	firsts, differing := map[string][]string{}, map[string][]bool{}
	for t := range tests {
		test := &tests[t]
		test.Name += test.spell(func(i int) bool { return !isLlamaDefault(i, test.settings[i]) })
		if firsts[test.Name] == nil {
			firsts[test.Name], differing[test.Name] = test.settings, make([]bool, len(llamaSettings))
		}
		first, differs := firsts[test.Name], differing[test.Name]
		for i, value := range test.settings {
			differs[i] = differs[i] || value != first[i]
		}
	}
	measurements := make([]Measurement, len(tests))
	for t, test := range tests {
		differs := differing[test.Name]
		measurements[t] = test.Measurement
		measurements[t].Name += test.spell(func(i int) bool { return differs[i] })
	}
	return measurements
}

func isLlamaDefault(setting int, value string) bool {
	defaults := llamaSettings[setting].defaults
	return slices.Contains(defaults, value) || slices.Equal(defaults, llamaAnyValue)
}

func (t *llamaTest) spell(include func(setting int) bool) string {
	var text strings.Builder
	for i, value := range t.settings {
		if value != "" && include(i) {
			text.WriteString(" " + llamaSettings[i].short + "=" + value)
		}
	}
	return text.String()
}
