package tuner

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// codeOf hashes all that a try's outcome depends on, but its configuration and the machine's toolchain.
func codeOf(spec job.Spec, chip, version, reach string) string {
	spec.Seed, spec.Defines, spec.Thresholds = 0, nil, nil
	if w := spec.Workspace; w != nil {
		spec.Workspace = &job.Workspace{Project: w.Project, Bundle: w.Bundle, SuiteDir: w.SuiteDir, Build: w.Build, Runner: w.Runner}
		if version = ""; reach != "" {
			spec.Workspace.Bundle = reach
		}
	}
	text, _ := json.Marshal([]any{spec, chip, version}) // A spec has already travelled as JSON.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Reaches fills api.Tune.Reaches with what reach gives for each kernel. A command or a build may read any file, so their jobs get no entry.
func Reaches(selection suite.Selection, suiteDir string, reach func(sources, folders []string, settings string) string) map[string]string {
	reaches := map[string]string{}
	for _, t := range selection.Templates() {
		if t.Kernel == nil || t.Workspace == nil || t.Workspace.Build != "" || !t.Space.Given() {
			continue
		}
		in := inputsOf(t, suiteDir)
		if _, known := reaches[in.key()]; !known {
			reaches[in.key()] = reach(in.sources, in.folders, in.settings)
		}
	}
	return reaches
}

// inputs are what leads to a job's files.
type inputs struct {
	sources, folders []string
	settings         string
}

func (in inputs) key() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", in.sources, in.folders, in.settings)))
}

func inputsOf(t suite.Template, suiteDir string) (in inputs) {
	programs, defines := []*job.Kernel{t.Kernel}, slices.Clone(t.Space.Configurations)
	if o := t.Operation; o != nil {
		programs = append(programs, o.Reference, o.Generator)
		if o.Module != "" {
			in.sources = []string{path.Join(suiteDir, o.Module)}
		}
	}
	var settings []string
	for _, p := range programs {
		if p == nil {
			continue
		}
		for _, source := range p.Sources {
			in.sources = append(in.sources, path.Join(suiteDir, source))
		}
		folders := slices.Clone(p.Include)
		for i, flag := range p.Flags {
			for _, option := range []string{"-I", "-isystem", "-iquote", "-idirafter"} {
				if flag == option && i+1 < len(p.Flags) {
					folders = append(folders, p.Flags[i+1])
				} else if folder, found := strings.CutPrefix(flag, option); found {
					folders = append(folders, strings.TrimSpace(folder))
				}
			}
			// A library's file has a prefix.
			settings = append(settings, flag, strings.Replace(flag, "-l", " lib", 1))
		}
		for _, folder := range folders {
			in.folders = append(in.folders, path.Join(suiteDir, folder))
		}
		settings, defines = append(settings, p.Compiler), append(defines, p.Defines)
	}
	var values []job.Literal
	for _, p := range t.Space.Parameters {
		values = append(values, p.Values...)
	}
	for _, d := range defines {
		for _, value := range d {
			values = append(values, value)
		}
	}
	for _, value := range values {
		if text, isText := value.Value().(string); isText {
			settings = append(settings, text)
		}
	}
	slices.Sort(settings)
	in.settings = strings.Join(slices.Compact(settings), " ")
	return in
}
