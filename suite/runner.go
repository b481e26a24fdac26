package suite

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// WithRunner returns the suite with its built-in operations run by the given runner, which
// build makes before the suite's own build. A suite that has a runner or no such operations stays as it is.
func (s *Suite) WithRunner(build, runner string) (*Suite, error) {
	if !slices.ContainsFunc(s.Jobs, func(t Template) bool { return t.Workspace == nil }) {
		return s, nil
	}
	own, _ := splitTuned(s.Source)
	root, err := onlyDocument(own)
	if err != nil {
		return nil, err
	}
	if s.Build != "" {
		build += " || exit\n" + s.Build
	}
	for _, setting := range [][2]string{{"build", build}, {"runner", runner}} {
		key, value := new(yaml.Node), new(yaml.Node)
		key.SetString(setting[0])
		value.SetString(setting[1])
		content := []*yaml.Node{key, value}
		for pair := range slices.Chunk(root.Content, 2) {
			if pair[0].Value != key.Value {
				content = append(content, pair...)
			}
		}
		root.Content = content
	}
	source, err := yaml.Marshal(root)
	if err != nil {
		return nil, err
	}
	return Parse(s.Name, joinTuned(string(source), s.Tuned))
}
