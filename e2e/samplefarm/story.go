package samplefarm

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// What each event multiplies times by.
const (
	SpeedUpFactor     = 0.8
	OSUpdateFactor    = 1.06
	RegressionFactor  = 1.12
	IncidentFactor    = 1.3
	BadRunFactor      = 2.0
	PullRequestFactor = 0.9
)

// PullRequestBranch is the one branch besides main.
const PullRequestBranch = "faster-softmax"

// Author wrote every commit, and each has its page at CommitURL and its hash.
const (
	Author    = "Kernel team"
	CommitURL = "https://forge.example/lab/kernels/commit/"
)

// Commit is one of the lab's commits. Index counts from 0 in commit order.
type Commit struct {
	Index int
	SHA   string
	Time  time.Time
}

// Story names the commits at which something happens, in order.
type Story struct {
	// Commits has all of them, in commit order.
	Commits []Commit
	First   Commit
	// Backfilled has its training run only after those of all other commits on main.
	Backfilled Commit
	// SpeedUp makes tuned attention forward faster on CUDA, and triples its error in f16. It also improves ProgramSuite.
	SpeedUp Commit
	// BadRun has a training run in which everything is slow. That is ExcludedRun.
	BadRun Commit
	// OSUpdate is the first that UpdatedMac measures on NewMacOS, which slows all of Metal.
	OSUpdate Commit
	// Incident and the next commit are measured while AilingGPU is slow, and so are suspect there.
	Incident Commit
	// Regression makes tuned attention backward slower on Metal.
	Regression Commit
	// Wrong and the next commit get gpt-10m/backward-dq wrong in f16 on CUDA.
	Wrong Commit
	// Crash and all after it crash gpt-25m/backward in f16 on the IPU.
	Crash Commit
	// Last is the tip of main. DrainedMac loses its training jobs.
	Last Commit
	// PullRequest, on PullRequestBranch, makes tuned attention forward faster on Metal. ComparisonRun compares it with Last.
	PullRequest Commit

	ExcludedRun, ComparisonRun int64
}

// SubjectOf is the first line of a commit's message.
func (t *Story) SubjectOf(c Commit) string {
	switch c {
	case t.SpeedUp:
		return "Accumulate the forward pass in half precision"
	case t.Regression:
		return "Template the backward pass on <typename T>"
	case t.PullRequest:
		return "Fuse the softmax with its scaling"
	default:
		return fmt.Sprint("Routine change ", c.Index)
	}
}

// commitGap leaves room at the end for the pull request and the backfill.
func (l *lab) commitGap() time.Duration {
	return (time.Duration(l.Days) * 24 * time.Hour / time.Duration(l.Commits+1)).Truncate(time.Second)
}

func (l *lab) addCommits() {
	for i := range l.Commits + 1 {
		hash := sha256.Sum256(fmt.Append(nil, l.Seed, i))
		l.commits = append(l.commits, Commit{i, fmt.Sprintf("%x", hash[:20]), l.End.Add(-l.commitGap() * time.Duration(l.Commits+1-i))})
	}
	at := func(percent int) Commit { return l.commits[l.Commits*percent/100] }
	l.story = Story{
		Commits: l.commits, First: at(0), Backfilled: at(15), SpeedUp: at(30), BadRun: at(40), OSUpdate: at(50), Incident: at(60), Regression: at(70), Wrong: at(80),
		Crash: l.commits[l.Commits-2], Last: l.commits[l.Commits-1], PullRequest: l.commits[l.Commits],
	}
}

// fate is what the story does to a series in a run.
type fate struct {
	status           job.Status
	reason           string
	seconds, error   float64
	updated, suspect bool
}

func (t *Story) fateOf(s *series, r *run) fate {
	since := func(c Commit) bool { return r.commit.Index >= c.Index }
	twoFrom := func(c Commit) bool { return since(c) && r.commit.Index < c.Index+2 }
	f := fate{status: job.OK, seconds: s.seconds, error: 4e-7}
	scale := func(applies bool, factor float64) {
		if applies {
			f.seconds *= factor
		}
	}
	on, half, forward := s.device.backend, s.spec.DType == "f16", s.is("attention-forward", "tuned")
	f.updated = s.machine.name == UpdatedMac && !r.createdAt.Before(t.OSUpdate.Time)
	f.suspect = s.machine.name == AilingGPU && twoFrom(t.Incident)
	spedUp := on == backend.CUDA && forward && since(t.SpeedUp)
	scale(spedUp, SpeedUpFactor)
	scale(s.spec.Variant == "ours" && since(t.SpeedUp), ProgramFactor)
	scale(f.updated && on == backend.Metal, OSUpdateFactor)
	scale(f.suspect, IncidentFactor)
	scale(on == backend.Metal && s.is("attention-backward", "tuned") && since(t.Regression), RegressionFactor)
	scale(r.id == t.ExcludedRun, BadRunFactor)
	scale(on == backend.Metal && forward && since(t.PullRequest), PullRequestFactor)
	if half {
		if f.error = 3e-4; spedUp {
			f.error *= 3
		}
	}

	switch {
	case s.unsupported():
		f.status, f.reason = job.Unsupported, "the variant vendor needs macOS"
	case on == backend.CUDA && half && s.spec.Name == "gpt-10m/backward-dq" && twoFrom(t.Wrong):
		f.status, f.reason, f.error = job.Incorrect, "dq differs from the reference by 0.31", 0.31
	case on == backend.IPU && half && s.spec.Name == "gpt-25m/backward" && since(t.Crash):
		f.status, f.reason = job.Crashed, "the runner was killed by SIGSEGV"
	case s.machine.name == DrainedMac && s.suite == trainingSuite && r.commit.Index == t.Last.Index:
		f.status, f.reason = job.Lost, DrainedMac+" went offline"
	}
	return f
}
