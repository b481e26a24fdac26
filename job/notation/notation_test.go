package notation

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
)

func TestNumbersThatReadOneWay(t *testing.T) {
	for text, want := range map[string]float64{
		"12": 12, "1.5": 1.5, "1,5": 1.5, "0,123": 0.123, "1234,567": 1234.567, ".5": 0.5, "+3": 3, "−2.5": -2.5,
		"1,234.5": 1234.5, "1.234,5": 1234.5, "1,234,567": 1234567, "1.234.567": 1234567, "12,34,567": 1234567,
		"1 234,5": 1234.5, "1\u202f234": 1234, "1'234.5": 1234.5, "1.234e3": 1234, "1,101E+07": 1.101e7, "-inf": math.Inf(-1),
	} {
		got, err := Numbers{}.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-", "1,2,3", "1.2.3", "12 5", "0x10", "1_000", "1e", "--1", "+-", "1-2", "1e999"} {
		_, err := Numbers{Point: true}.Parse(text)
		assert.ErrorContains(t, err, "is not a number", text)
	}
}

func TestNumbersThatReadBothWaysFollowTheFile(t *testing.T) {
	var numbers Numbers
	numbers.Observe("5,678")
	_, err := numbers.Parse("1,234")
	require.ErrorContains(t, err, "could be 1234 or 1.234")

	numbers.Observe("2,5")
	got, err := numbers.Parse("1,234")
	require.NoError(t, err)
	assert.Equal(t, 1.234, got)

	numbers.Observe("2.5")
	_, err = numbers.Parse("1,234")
	assert.Error(t, err, "the file contradicts itself")
}

func TestPrintedNumbersReadBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := rapid.Float64().Draw(t, "value")
		got, err := PointNumber(strconv.FormatFloat(want, rapid.SampledFrom([]byte("efG")).Draw(t, "style"), -1, 64))
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestUnits(t *testing.T) {
	type reading struct {
		kind Kind
		name string
		two  float64
	}
	for text, want := range map[string]reading{
		"ns/op": {Time, "s", 2e-9}, "µs": {Time, "s", 2e-6}, "μs/iter": {Time, "s", 2e-6}, "Milliseconds": {Time, "s", 2e-3}, "min": {Time, "s", 120},
		"MB/s": {ByteRate, "B/s", 2e6}, "GiB/sec": {ByteRate, "B/s", 2 << 30}, "GBps": {ByteRate, "B/s", 2e9},
		"GFLOPS": {FLOPRate, "FLOP/s", 2e9}, "TFLOP/s": {FLOPRate, "FLOP/s", 2e12},
		"Mb/s": {Rate, "Mb/s", 2}, "req/s": {Rate, "req/s", 2}, "B/op": {Cost, "B/op", 2}, "ns/byte": {Cost, "ns/byte", 2},
		"GFLOP": {Other, "GFLOP", 2}, "Megabytes": {Size, "Megabytes", 2}, "usecond": {Time, "s", 2e-6}, "s/it": {Time, "s", 2},
		"ops/ms": {Rate, "ops/ms", 2}, "TOPS": {Rate, "TOPS", 2}, "Gbps": {Rate, "Gbps", 2}, "fps": {Rate, "fps", 2}, "ops": {Other, "ops", 2},
		"Gbyte/second": {ByteRate, "B/s", 2e9}, "MB/ms": {ByteRate, "B/s", 2e9}, "tokens per second": {Rate, "tokens per second", 2},
		"Mcycles": {Cycles, "cycles", 2e6}, "cycles/op": {Cycles, "cycles", 2}, "cycles/byte": {Cost, "cycles/byte", 2},
		"ms/token": {Cost, "ms/token", 2}, "mJ": {Cost, "mJ", 2}, "tokens/J": {Yield, "tokens/J", 2}, "GFLOPS/W": {Yield, "GFLOPS/W", 2},
		"FLOP/byte": {Other, "FLOP/byte", 2}, "steps": {Other, "steps", 2},
	} {
		unit := ParseUnit(text)
		assert.Equal(t, want, reading{unit.Kind, unit.Name, unit.Convert(2)}, text)
	}
}

func TestConvert(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     float64
	}{
		{"GiB", "MB", 2147.483648}, {"MB", "bytes", 2e6}, {"ops/ms", "ops/s", 2000}, {"TOPS", "GOPS", 2000}, {"GOP/s", "ops/ms", 2e6},
		{"ms/token", "us/tok", 2000}, {"t/s", "tokens/min", 120}, {"Gb/s", "Mbps", 2000}, {"TFLOP/s", "GFLOPS", 2000}, {"ms", "s", 0.002},
		{"J", "mJ", 2000}, {"Melem/s", "elements/s", 2e6}, {"widgets/ms", "widgets/s", 2000}, {"KiB/op", "B/op", 2048},
	} {
		got, ok := Convert(2, c.from, c.to)
		assert.True(t, ok, c)
		assert.InEpsilon(t, c.want, got, 1e-12, c)
	}
	for from, to := range map[string]string{"MB": "MB/s", "tokens/s": "req/s", "ms/token": "ms", "TOPS": "TFLOPS", "cycles": "s", "x": "", "W": "J"} {
		_, ok := Convert(2, from, to)
		assert.False(t, ok, "%s to %s", from, to)
	}
}

func TestMisspeltUnits(t *testing.T) {
	for unit, want := range map[string]string{"usecnod": "usecond", "TFLPOS": "TFLOPS", "mss": "ms", "cylces": "cycles", "GFLOP": "", "pow2": "", "x": ""} {
		assert.Equal(t, want, Resembles(unit), unit)
	}
}

func TestDates(t *testing.T) {
	want := time.Date(2024, 3, 14, 13, 5, 0, 0, time.UTC)
	for _, text := range []string{
		"2024-03-14T13:05:00Z", "2024-03-14 14:05:00+01", "2024-03-14 07:35:00 -0530", "2024/3/14 13:05", "2024-03-14 13:05:00 +0000 UTC",
		"14.03.2024 13:05", "3/14/2024 1:05 PM", "14/03/24 13:05:00", "Mar 14, 2024 1:05:00 pm", "Thu Mar 14 14:05:00 2024 +0100",
		"1710421500", "1710421500000", "1,710,421,500,000", "1710421500000000", "1710421500000000000",
	} {
		got, err := Dates{}.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "yesterday", "2024-02-30", "2024-03-14 25:00", "2024-03-14 13:05 CST", "45365", "1.71E+12", "0001-01-01", "01/02/2024"} {
		_, err := Dates{}.Parse(text)
		assert.Error(t, err, text)
	}
}
