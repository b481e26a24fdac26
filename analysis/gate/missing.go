package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Earlier is what a job gave at the base, or in its last passing run.
type Earlier struct {
	// Where completes the sentence "it was measured", as in "at the base".
	Where string
	// Measured are the results that had figures. Test verdicts may come and go.
	Measured []job.ID
	// MainFigures names the main figure of each. It is nil at the base, where every figure is compared.
	MainFigures map[job.ID]string
	// Refiled has the name that the series of each goes by now, which an admin may have changed.
	Refiled map[job.ID]string
	// JobRenamed says that the job had another name then.
	JobRenamed bool
	// Command is nil for a kernel.
	Command *job.Command
}

// Gone is an earlier result that a job no longer gives.
type Gone struct {
	job.ID
	// Excuse is how the suite accounts for that, if it does.
	Excuse string
}

// Hold makes each earlier result that a job has omitted, skipped or left without a figure a lost one, unless the suite accounts for it.
func (e Earlier) Hold(spec job.Spec, results []job.Result, succession suite.Succession) (held []job.Result, gone []Gone) {
	// A job that failed as a whole is already reported, so its missing rows are not listed too.
	if len(results) == 1 && results[0].ID == spec.ID && results[0].Status != job.OK && outcomeOf(&results[0]).Unsupported == 0 {
		return results, nil
	}
	held = slices.Clone(results)
	retired := func(id job.ID) bool { return succession.Retires(id.Name, id.Variant, id.DType) }
	position, names, added, taken := map[job.ID]int{}, map[string]bool{}, map[job.ID]bool{}, map[job.ID]bool{}
	for i := range held {
		r := &held[i]
		position[r.ID] = i
		if len(r.Measured()) > 0 {
			names[r.Name], added[r.ID] = true, true
		}
		// A program may go on printing a retired row without a figure, long after it last had one.
		if r.Status == job.Lost && r.ID != spec.ID && retired(r.ID) {
			r.Status = job.Unsupported
		}
	}
	for _, id := range e.Measured {
		taken[id] = true
	}
	reworded := e.Command != nil && spec.Command != nil && len(added) >= len(e.Measured) &&
		(e.Command.Rename != spec.Command.Rename || spec.Command.Rename != "" && e.Command.NameParts != spec.Command.NameParts)
	for _, former := range e.Measured {
		id, present := former, former
		present.Name = succession.NewName(former.Name)
		if present == former {
			present.Name = cmp.Or(e.Refiled[former], former.Name)
		}
		if _, hasNew := position[present]; !added[former] && !taken[present] && (hasNew || e.JobRenamed) {
			id, taken[present] = present, true
		}
		i, given := position[id]
		switch {
		case !spec.Command.AsksFor(id):
		case given && (len(held[i].Measured()) > 0 || outcomeOf(&held[i]).Wrong > 0):
			delete(added, id)
			main := e.MainFigures[former]
			if _, kept := held[i].Figure(main); main != "" && !kept && held[i].Status == job.OK && !succession.Retires(id.Name, main) {
				held[i] = e.lost(spec, id, "lacks its "+main, id.Name+":"+main, "")
			}
		case retired(id), id == former && !taken[present] && retired(present):
			gone = append(gone, Gone{id, "retired"})
		case reworded && !given:
			gone = append(gone, Gone{id, "the suite names its results anew"})
		default:
			gone = append(gone, Gone{ID: id})
		}
	}
	newName := "NEW"
	if len(added) == 1 && len(gone) == 1 {
		for id := range added {
			newName = fmt.Sprintf("%q", id.Name)
		}
	}
	for _, g := range gone {
		i, given := position[g.ID]
		switch {
		case g.Excuse != "":
		case given:
			held[i] = e.lost(spec, g.ID, "has no figure ("+cmp.Or(held[i].Reason, "it only passed")+")", retiredAs(spec, g.ID, names), "")
		default:
			held = append(held, e.lost(spec, g.ID, "is omitted", retiredAs(spec, g.ID, names), newName))
		}
	}
	return held, gone
}

// retiredAs is the narrowest entry of "retired" that covers a result. names are those that are still measured.
func retiredAs(spec job.Spec, id job.ID, names map[string]bool) string {
	switch {
	case names[id.Name] && id.Variant != spec.Variant:
		return id.Name + ":" + id.Variant
	case names[id.Name] && id.DType != spec.DType:
		return id.Name + ":" + id.DType
	default:
		return id.Name
	}
}

func (e Earlier) lost(spec job.Spec, id job.ID, fate, retired, newName string) job.Result {
	advice := fmt.Sprintf("retired: [%q]", retired)
	if newName != "" {
		advice += fmt.Sprintf(" or renamed: {%q: %s}", id.Name, newName)
	}
	spec.ID = id
	return job.Failure(spec, job.Lost, "%s was measured %s, and now %s. If that is deliberate, add to the suite file: %s", id.Name, e.Where, job.CleanText(fate, 300), advice).Because(job.CauseOmitted)
}
