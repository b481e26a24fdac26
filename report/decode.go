package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

const (
	decodePrefix = "decode-"
	decodeToken  = "decode-token"
	decodeAttend = "decode-attend"
)

// tokenParts are the operations that a token chains, once a layer each.
var tokenParts = []string{
	"decode-rms-norm", "decode-qkv", decodeAttend, "decode-o-proj", "decode-residual-norm-q8", "decode-ffn", "decode-residual-add",
}

type decodeParams struct{ Layers, Context int }

// decodeSection shows where a token's time goes.
func decodeSection(group []job.Result) string {
	timed := slices.DeleteFunc(slices.Clone(group), func(r job.Result) bool {
		return !strings.HasPrefix(r.Op, decodePrefix) || r.Seconds == nil
	})
	var parts []string
	for _, variant := range groupBy(timed, func(r job.Result) string { return r.Variant }) {
		parts = append(parts, decodeBreakdown(variant))
	}
	return strings.Join(parts, "\n")
}

func decodeBreakdown(results []job.Result) string {
	summed := partsOfToken(results)
	sum := 0.0
	for _, r := range summed {
		sum += *r.Seconds
	}
	table := Table{Header: []string{"DECODE, " + results[0].Variant, "MS", "MS A LAYER", "GB/S", "SHARE", "TOKENS/S"}}
	addRow := func(r job.Result, share, rate string) {
		milliseconds := *r.Seconds * 1e3
		layers := float64(max(1, paramsOf[decodeParams](r).Layers))
		table.Add(r.Name, figure(milliseconds), figure(milliseconds/layers), optional(r.GBps, figure), share, rate)
	}
	for _, r := range results {
		switch {
		case summed[r.Op].Name == r.Name:
			addRow(r, percent(*r.Seconds/sum), "")
		case r.Op != decodeToken:
			addRow(r, "", "")
		}
	}
	if len(summed) > 0 {
		label := "sum of the parts"
		if len(summed) < len(tokenParts) {
			label = fmt.Sprintf("sum of %d of the %d parts", len(summed), len(tokenParts))
		}
		table.Add(label, figure(sum*1e3), "", "", percent(1), "")
	}
	for _, r := range results {
		if r.Op == decodeToken {
			addRow(r, "", figure(1 / *r.Seconds))
		}
	}
	table.DropEmptyColumns()
	return table.String()
}

// partsOfToken picks one result for each part. Of several cache lengths it takes
// the token's own. The dispatch overhead is left out: every part already pays its share.
func partsOfToken(results []job.Result) map[string]job.Result {
	context := 0
	if i := slices.IndexFunc(results, func(r job.Result) bool { return r.Op == decodeToken }); i >= 0 {
		context = paramsOf[decodeParams](results[i]).Context
	}
	parts := map[string]job.Result{}
	for _, r := range results {
		_, taken := parts[r.Op]
		otherContext := r.Op == decodeAttend && context != 0 && paramsOf[decodeParams](r).Context != context
		if slices.Contains(tokenParts, r.Op) && !taken && !otherContext {
			parts[r.Op] = r
		}
	}
	return parts
}

// paramsOf reads the parameters that T names. Those that a result lacks stay zero.
func paramsOf[T any](r job.Result) T {
	var params T
	_ = json.Unmarshal(r.Params, &params)
	return params
}
