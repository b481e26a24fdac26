// Package tuner decides what a tuning measures next, and who has won. Plan makes a task of each job and chip. For one
// task, a Tuner hands out tries, which package search chooses, then heats among the best, then a final in pairs against
// the current configuration. It only computes: all follows from the task and its trials, which the caller runs and stores.
package tuner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// MaxTasks bounds the jobs and chips of one tuning.
const MaxTasks = 1000

// Task is the tuning of one job on one chip.
type Task struct {
	api.Tune
	// Spec has the current configuration.
	Spec  job.Spec    `json:"spec"`
	Chip  string      `json:"chip"`
	Space suite.Space `json:"space"`
	// Machines are the IDs of those that share the tries.
	Machines []string `json:"machines"`
	// Code is the same for two tasks only if a try of one stands for the other too.
	Code     string `json:"code"`
	Thorough bool   `json:"thorough,omitempty"`
}

// Plan lists a request's tasks, with notes on what is left out. An error is the request's fault.
func Plan(request api.RunRequest, parsed *suite.Suite, fleet []api.Machine) (tasks []Task, notes []string, err error) {
	if request.Compare != nil || request.Baseline != nil {
		return nil, nil, errors.New("a tuning has no base or baseline")
	}
	request.Per = api.PerMachine
	plan, err := planner.Make(request, parsed, fleet)
	if err != nil {
		return nil, nil, err
	}
	type key struct {
		job.ID
		chip string
	}
	find, index, notes := parsed.Finder(), map[key]int{}, plan.Notes
	own := casesWithOwnSpace(plan, find)
	for _, lane := range plan.Lanes {
		m := fleet[slices.IndexFunc(fleet, func(m api.Machine) bool { return m.ID == lane.MachineID })]
		for _, spec := range lane.Jobs {
			k := key{spec.ID, suite.Machine{Devices: m.Devices}.Chip(spec.Backend)}
			if i, planned := index[k]; planned && spec.Unplaceable == "" {
				tasks[i].Machines = append(tasks[i].Machines, m.ID)
				continue
			}
			space, err := find(spec.ID).SpaceOn(spec.Backend, k.chip)
			if err != nil {
				return nil, nil, err
			}
			// Beside a user's kernel a built-in one is the yardstick, and takes none of the case's budget.
			yardstick := spec.Kind() == job.KindBuiltin && own[spec.Name] && !slices.Contains(request.Filter.Variants, spec.Variant)
			if !space.Given() || yardstick || spec.Timer == job.TimerNone {
				continue
			}
			reach := request.Tune.Reaches[inputsOf(*find(spec.ID), request.SuiteDir).key()]
			task := Task{Tune: *request.Tune, Spec: spec, Chip: k.chip, Space: space, Code: codeOf(spec, k.chip, m.Version, reach), Thorough: request.Thorough}
			task.Reaches = nil
			// A task that no machine can take ends without a winner, instead of dropping out of a tuning that passes.
			if spec.Unplaceable == "" && k.chip != "" {
				task.Machines = []string{m.ID}
				index[k] = len(tasks)
			} else {
				notes = append(notes, fmt.Sprintf("%s cannot be tuned: no selected machine has its device and labels", spec.ID))
			}
			if spec.Command != nil && spec.Command.Check == "" {
				notes = append(notes, fmt.Sprintf(`%s has no "check", so only its exit status and its output can show that a configuration is wrong`, spec.Name))
			}
			if tasks = append(tasks, task); len(tasks) > MaxTasks {
				return nil, nil, fmt.Errorf("there are more than the limit of %d cases and chips to tune; narrow them with --case or --select", MaxTasks)
			}
		}
	}
	if len(tasks) == 0 && len(plan.Lanes) > 0 {
		return nil, nil, errors.New(strings.Join(append([]string{`nothing to tune: no selected job has a "tune" list, or is a built-in kernel with sizes on these machines`}, notes...), "; "))
	}
	return tasks, slices.Compact(notes), nil
}

// casesWithOwnSpace names the planned cases that have a "tune" list.
func casesWithOwnSpace(plan planner.Plan, find func(job.ID) *suite.Template) map[string]bool {
	names := map[string]bool{}
	for _, lane := range plan.Lanes {
		for _, spec := range lane.Jobs {
			if find(spec.ID).Space.Given() {
				names[spec.Name] = true
			}
		}
	}
	return names
}

// Check refuses a task whose space is empty.
func Check(tasks []Task) error {
	for _, task := range tasks {
		if _, err := searchSpace(task.Spec, task.Space); err != nil {
			return err
		}
	}
	return nil
}

// CheckSuite is Check for the users' own spaces, which needs no machine.
func CheckSuite(selection suite.Selection) error {
	var tasks []Task
	for _, t := range selection.Templates() {
		if t.Space.Given() {
			tasks = append(tasks, Task{Spec: t.Spec, Space: t.Space})
		}
	}
	return Check(tasks)
}
