package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/internal/textfile"
)

const (
	// fewestPoints lets a series supply both sides of the longest comparison without repeating itself.
	fewestPoints = 2 * abtest.DefaultMaxRounds
	// neighbours on each side of a point give the level that its noise is measured from.
	neighbours = 10
	// sigmasPerMAD turns a median absolute deviation into a normal distribution's standard deviation.
	sigmasPerMAD = 1.4826
)

// series is the history of one benchmark.
type series struct {
	times []float64
	// residuals are the times over the medians of their neighbours.
	residuals []float64
	// noise is the robust standard deviation of the log residuals.
	noise float64
}

func newSeries(times []float64) series {
	s := series{times: times}
	var deviations []float64
	for i, t := range times {
		// A point is left out of its own level, which would otherwise hide some of its noise.
		level := stats.Median(slices.Concat(times[max(0, i-neighbours):i], times[i+1:min(len(times), i+1+neighbours)]))
		s.residuals = append(s.residuals, t/level)
		deviations = append(deviations, math.Abs(math.Log(t/level)))
	}
	s.noise = sigmasPerMAD * stats.Median(deviations)
	return s
}

// level is the running median at a point. It counts the point itself, so that a step stays sharp.
func (s series) level(i int) float64 {
	return stats.Median(s.times[max(0, i-neighbours):min(len(s.times), i+1+neighbours)])
}

// readSeries reads a table of a row a run and a column a benchmark, blank where it did not run.
func readSeries(path string) ([]series, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(textfile.NewReader(file)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(rows) == 0 || !strings.HasPrefix(strings.Join(rows[0], ","), "unix_ms,commit,") {
		return nil, fmt.Errorf(`%s: the first line must start with "unix_ms,commit,"`, path)
	}
	const firstBenchmark = 2
	var all []series
	for i, name := range rows[0][min(firstBenchmark, len(rows[0])):] {
		times, err := columnTimes(rows[1:], firstBenchmark+i)
		if err != nil {
			return nil, fmt.Errorf("%s: column %q: %w", path, name, err)
		}
		if len(times) >= fewestPoints {
			all = append(all, newSeries(times))
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: no benchmark has %d times", path, fewestPoints)
	}
	return all, nil
}

func columnTimes(rows [][]string, column int) ([]float64, error) {
	var times []float64
	for i, row := range rows {
		if row[column] == "" {
			continue
		}
		t, err := strconv.ParseFloat(row[column], 64)
		if err != nil || !(t > 0) || math.IsInf(t, 1) {
			return nil, fmt.Errorf("row %d: %q is not a positive time", i+2, row[column])
		}
		times = append(times, t)
	}
	return times, nil
}
