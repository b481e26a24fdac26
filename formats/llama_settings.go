package formats

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/job/notation"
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
}

// llamaOutcomes are the fields that say what a test is or gave, and not how it was set up.
var llamaOutcomes = strings.Fields(`model model_type test n_prompt n_gen n_depth t/s avg_ns stddev_ns avg_ts stddev_ts
	samples_ns samples_ts test_time build_number`)

var llamaShortNames = map[string]string{"load_mode": "lm", "use_direct_io": "dio", "model_size": "size", "model_filename": "file"}

// settings spells those that are not defaults, so that a name is the same in any file.
func (row llamaRow) settings() string {
	var text strings.Builder
	for _, setting := range llamaSettings {
		if value := llamaValue(cmp.Or(row[setting.field], row[setting.short])); value != "" && !slices.Contains(setting.defaults, value) {
			text.WriteString(" " + setting.short + "=" + value)
		}
	}
	return text.String()
}

// differences lists the fields in which row differs from an earlier row of the same name. It covers the fields without a
// default, such as the model's file or the GPU.
func (row llamaRow) differences(first llamaRow) string {
	var text strings.Builder
	for _, field := range slices.Sorted(maps.Keys(row)) {
		if value := llamaValue(row[field]); value != llamaValue(first[field]) && !slices.Contains(llamaOutcomes, field) {
			text.WriteString(" " + cmp.Or(llamaShortNames[field], field) + "=" + value)
		}
	}
	return text.String()
}

// llamaValue gives a number or a boolean one spelling, whether it came from JSON, CSV or a spreadsheet.
func llamaValue(cell scalar) string {
	text := strings.TrimSpace(string(cell))
	if value, err := notation.PointNumber(text); err == nil {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return cmp.Or(map[string]string{"true": "1", "false": "0"}[text], text)
}
