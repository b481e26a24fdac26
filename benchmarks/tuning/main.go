// Command tuning scores the tuner's search, beside random search, on recorded spaces.
//
//	go run ./benchmarks/tuning [-seeds 20] FOLDER
//
// The folder has a file KERNEL-CHIP.csv for each space, as "kfarm tune --replay" reads it. A warm search is given the
// 100 tries of a cold one on another chip of the same kernel; the seeds take turns among those chips.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/search"
	"github.com/kernelfarm/kernelfarm/formats"
)

type options struct {
	seeds, firstSeed, machines, budget int
	only                               string
}

// space is a recorded space, with the rows that each seed's search tried.
type space struct {
	*search.Recording
	name               string
	rows               int
	random, cold, warm [][]int
}

const warmBudget = 25

func main() {
	var o options
	flag.IntVar(&o.seeds, "seeds", 20, "how many searches of each space")
	flag.IntVar(&o.firstSeed, "first-seed", 0, "the first one's seed; the search was developed on seeds from 1000")
	flag.IntVar(&o.machines, "machines", 1, "how many tries are in flight at once")
	flag.IntVar(&o.budget, "budget", 100, "tries of a cold search")
	flag.StringVar(&o.only, "only", "*", "a pattern for the files' names, without .csv")
	flag.Parse()
	if err := run(o, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "tuning:", err)
		os.Exit(2)
	}
}

func run(o options, args []string) error {
	if len(args) != 1 || min(o.seeds, o.machines, o.budget) < 1 {
		return errors.New("give one folder of recorded spaces, and counts of at least 1")
	}
	spaces, err := load(filepath.Join(args[0], o.only+".csv"))
	if err != nil {
		return err
	}
	start := cpuTime()
	tries := o.searchAll(spaces)
	spent := cpuTime() - start
	fmt.Print(table(spaces, o.budget))
	fmt.Printf("\nA choice takes %.2f ms of CPU time, as a mean of %d.\n", spent.Seconds()*1e3/float64(tries), tries)
	return nil
}

func load(pattern string) (spaces []*space, err error) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	for _, path := range paths {
		tries, err := formats.ReadRecordedSpace(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		rows := make([]search.Trial, len(tries))
		for i, try := range tries {
			rows[i] = search.Trial{Config: try.Config, Cost: try.Seconds}
		}
		recording, err := search.NewRecording(rows)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		spaces = append(spaces, &space{Recording: recording, name: strings.TrimSuffix(filepath.Base(path), ".csv"), rows: len(rows)})
	}
	return spaces, nil
}

func (s *space) kernel() string {
	kernel, _, _ := strings.Cut(s.name, "-")
	return kernel
}

func (o options) searchAll(spaces []*space) (tries int) {
	for n := range o.seeds {
		seed := uint64(o.firstSeed + n)
		for i, s := range spaces {
			s.random = append(s.random, rand.New(rand.NewPCG(seed, uint64(i))).Perm(s.rows))
			s.cold = append(s.cold, s.Replay(search.Options{Seed: seed}, o.budget, o.machines))
			tries += len(s.cold[n])
		}
		for _, s := range spaces {
			var others []*space
			for _, other := range spaces {
				if other != s && other.kernel() == s.kernel() {
					others = append(others, other)
				}
			}
			if len(others) > 0 {
				other := others[n%len(others)]
				priors := [][]search.Trial{other.Rows(other.cold[n])}
				s.warm = append(s.warm, s.Replay(search.Options{Seed: seed, Priors: priors}, warmBudget, o.machines))
				tries += len(s.warm[n])
			}
		}
	}
	return tries
}

// score is the mean over searches, or NaN if there are none.
func (s *space) score(searches [][]int, budget int) (sum float64) {
	for _, tried := range searches {
		sum += s.Score(tried[:min(budget, len(tried))])
	}
	return sum / float64(len(searches))
}

func table(spaces []*space, budget int) string {
	quarter, half := max(budget/4, 1), max(budget/2, 1)
	text := fmt.Sprintf("| Space | Random, %d | %d | %d | Search, %[1]d | %d | %d | Warm, %d |\n| --- |%s\n",
		quarter, half, budget, warmBudget, strings.Repeat(" ---: |", 7))
	var sums, counts [7]float64
	for _, s := range spaces {
		text += "| " + s.name + " |"
		for i, score := range []float64{
			s.score(s.random, quarter), s.score(s.random, half), s.score(s.random, budget),
			s.score(s.cold, quarter), s.score(s.cold, half), s.score(s.cold, budget), s.score(s.warm, warmBudget),
		} {
			if text += cell(score); !math.IsNaN(score) {
				sums[i], counts[i] = sums[i]+score, counts[i]+1
			}
		}
		text += "\n"
	}
	text += "| **Mean** |"
	for i := range sums {
		text += cell(sums[i] / counts[i])
	}
	return text + "\n"
}

func cell(score float64) string {
	if math.IsNaN(score) {
		return " |"
	}
	return fmt.Sprintf(" %.3f |", score)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
