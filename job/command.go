package job

import "fmt"

// The operation and definition of a job that runs a user's program. Imported results have the same, and so can share its
// series.
const (
	CommandOp               = "command"
	CommandDefinition       = "external"
	TimerHarness      Timer = "harness"
)

// Command is a user's own benchmark or test program.
type Command struct {
	// Run and Check are shell commands. Check must succeed before Run is started.
	Run   string            `json:"run"`
	Check string            `json:"check,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	// Secrets names further variables. Their values are never part of a job.
	Secrets []string `json:"secrets,omitempty"`
	// Matrix holds this job's values of the parameters.
	Matrix map[string]string `json:"matrix,omitempty"`

	// Defines are variables of the build too. They hold where nothing has been tuned.
	Defines Defines `json:"defines,omitempty"`

	// Assets are large inputs, which the commands find read-only.
	Assets []Asset `json:"assets,omitempty"`

	// Artifacts are globs of the files to keep.
	Artifacts []string `json:"artifacts,omitempty"`

	// Results are globs of the files to read. Without them, what it prints is read.
	Results []string `json:"results,omitempty"`
	// These say how the output is read. formats.Options describes them.
	Format  string            `json:"format,omitempty"`
	Columns map[string]string `json:"columns,omitempty"`
	Pattern Patterns          `json:"pattern,omitempty"`
	Section string            `json:"section,omitempty"`
	Repeats bool              `json:"repeats,omitempty"`
	Unit    string            `json:"unit,omitempty"`
	Better  string            `json:"better,omitempty"`
	Decimal string            `json:"decimal,omitempty"`
	// ClockMHz gives a time to the rows that have only cycles.
	ClockMHz float64 `json:"clock_mhz,omitempty"`

	// MatrixVariant and MatrixDType say that the matrix sets the job's, which a row's own then cannot replace.
	MatrixVariant bool `json:"matrix_variant,omitempty"`
	MatrixDType   bool `json:"matrix_dtype,omitempty"`
	// OnlyVariants and OnlyDTypes, if any, are those of the rows that the run asks for.
	OnlyVariants []string `json:"only_variants,omitempty"`
	OnlyDTypes   []string `json:"only_dtypes,omitempty"`

	// Expect is the fewest results that make the output whole.
	Expect int `json:"expect,omitempty"`

	// NameParts is a regular expression whose named groups pick values out of each result's name.
	NameParts string `json:"name_parts,omitempty"`
	// Rename, FLOPs and Bytes may use those values, the matrix's and the patterns' groups.
	Rename string `json:"rename,omitempty"`
	FLOPs  string `json:"flops,omitempty"`
	Bytes  string `json:"bytes,omitempty"`
}

// Workspace is the user's files that a job runs in.
type Workspace struct {
	// Project is the run's. A job that was planned at schema 11 has none: see Owner.
	Project string `json:"project,omitempty"`
	// Bundle is the SHA-256 that names the files.
	Bundle string `json:"bundle"`
	// SuiteDir is the suite file's folder among them, which a kernel's paths start from. It is empty for the top.
	SuiteDir string `json:"suite_dir,omitempty"`
	// Build is a shell command, run once for each machine and bundle.
	Build string `json:"build,omitempty"`
	// Runner is the path in the workspace of a kfarm-runner, which then runs the built-in operations.
	Runner string `json:"runner,omitempty"`
	// Commit is what the files are filed under. Side is "base" for the base of a comparison, and otherwise empty.
	Commit string `json:"commit,omitempty"`
	Side   string `json:"side,omitempty"`
	// Copy tells apart separate builds of the same files.
	Copy string `json:"copy,omitempty"`
	// Run is a random number that one run's jobs share, so that they try a failing build only once.
	Run int64 `json:"run,omitempty"`
	// Rebuild discards a build that another run left.
	Rebuild bool `json:"rebuild,omitempty"`
}

// Owner says whose files and caches the job may share: its project's, or only its run's if the project is not known.
func (w *Workspace) Owner() string {
	if w.Project == "" {
		return fmt.Sprint("run ", w.Run)
	}
	return "project " + w.Project
}
