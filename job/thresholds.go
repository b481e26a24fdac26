package job

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Thresholds are limits on a job's figures, under the keys max_FIGURE and min_FIGURE.
type Thresholds map[string]Limit

// Limit is one threshold. Without a unit it is in the figure's own.
type Limit struct {
	Value float64
	Unit  string
}

// ParseLimit reads a number, and the unit that may follow it.
func ParseLimit(text string) (Limit, error) {
	for end := len(text); end > 0; end-- {
		value, err := strconv.ParseFloat(text[:end], 64)
		if unit := strings.TrimSpace(text[end:]); err == nil && Finite(value) != nil && strings.IndexAny(unit, "0123456789.,_") != 0 {
			return Limit{value, unit}, nil
		} else if err == nil {
			break
		}
	}
	return Limit{}, fmt.Errorf("%q is not a number, with or without a unit", text)
}

func (l Limit) String() string {
	return strings.TrimSpace(strconv.FormatFloat(l.Value, 'g', -1, 64) + " " + l.Unit)
}

// MarshalJSON writes a number, or a text if there is a unit.
func (l Limit) MarshalJSON() ([]byte, error) {
	if l.Unit == "" {
		return json.Marshal(l.Value)
	}
	return json.Marshal(l.String())
}

// UnmarshalJSON reads what MarshalJSON writes.
func (l *Limit) UnmarshalJSON(encoded []byte) (err error) {
	var text string
	if json.Unmarshal(encoded, &text) != nil {
		text = string(encoded)
	}
	*l, err = ParseLimit(text)
	return err
}

// ThresholdKey splits a key into its figure and the side that it bounds. The figure is empty if key is none.
func ThresholdKey(key string) (figure string, upper bool) {
	figure, upper = strings.CutPrefix(key, "max_")
	if upper {
		return figure, true
	}
	if figure, lower := strings.CutPrefix(key, "min_"); lower {
		return figure, false
	}
	return "", false
}

// breach says how a right answer misses a limit on a figure that it has.
func (t Thresholds) breach(r *Result) string {
	if len(t) == 0 || r.Status != OK {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(t)) {
		name, upper := ThresholdKey(key)
		figure, found := r.Figure(name)
		limit := t[key]
		limit.Unit = cmp.Or(limit.Unit, figure.Unit)
		value, convertible := figure.In(limit.Unit)
		shown := strings.TrimSpace(fmt.Sprintf("%.6g %s", value, limit.Unit))
		switch {
		// A row with a time and no rate lacks its formula. Passing over it would make a limit on the rate one that can never fail.
		case !found && r.Seconds != nil && (r.Op != CommandOp || name == FigureTFLOPs || name == FigureGBps):
			return lacking(key)
		case !found:
		case !convertible:
			return fmt.Sprintf("%s is in %q, and the result is in %q", key, limit.Unit, figure.Unit)
		case upper && value > limit.Value:
			return fmt.Sprintf("%s is above the threshold of %s (%s)", shown, limit, key)
		case !upper && value < limit.Value:
			return fmt.Sprintf("%s is below the threshold of %s (%s)", shown, limit, key)
		}
	}
	return ""
}

// requireFigures fails a command's first right answer if some limit applies to none of its results.
func (t Thresholds) requireFigures(results []Result) {
	first := slices.IndexFunc(results, func(r Result) bool { return r.Status == OK })
	for _, key := range slices.Sorted(maps.Keys(t)) {
		name, _ := ThresholdKey(key)
		applies := slices.ContainsFunc(results, func(r Result) bool {
			_, found := r.Figure(name)
			return found
		})
		if !applies && first >= 0 && results[first].Regression == "" {
			results[first].Regression = lacking(key)
		}
	}
}

// ownUnits are those of the figures whose unit is fixed.
var ownUnits = map[string]string{FigureSeconds: "s", FigureCycles: "cycles", FigureTFLOPs: "TFLOP/s", FigureGBps: "GB/s"}

// AtLeast returns t made at least as strict as other, and the keys of the limits that t had dropped or loosened.
func (t Thresholds) AtLeast(other Thresholds) (strictest Thresholds, loosened []string) {
	strictest = Thresholds{}
	maps.Copy(strictest, t)
	for _, key := range slices.Sorted(maps.Keys(other)) {
		figure, upper := ThresholdKey(key)
		limit, kept := t[key]
		value, convertible := Figure{Value: limit.Value, Unit: cmp.Or(limit.Unit, ownUnits[figure])}.In(cmp.Or(other[key].Unit, ownUnits[figure]))
		if !kept || !convertible || upper && value > other[key].Value || !upper && value < other[key].Value {
			strictest[key], loosened = other[key], append(loosened, key)
		}
	}
	return strictest, loosened
}

func lacking(key string) string {
	return fmt.Sprintf("there is a threshold %s, and no such figure to hold against it", key)
}
