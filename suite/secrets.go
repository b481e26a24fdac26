package suite

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
)

func secretName(target *string) reader {
	return text(target).then(func(f field) error {
		if err := job.CheckSecretName(*target); err != nil {
			return errorAt(f.value, "%w", err)
		}
		return nil
	})
}

// checkSecrets refuses a variable that would have two values.
func (b *commandBenchmark) checkSecrets() error {
	if len(b.command.Secrets) > job.MaxSecrets {
		return errorAt(b.node, "a benchmark may name at most %d secrets", job.MaxSecrets)
	}
	for _, name := range b.command.Secrets {
		if _, inEnv := b.command.Env[name]; inEnv || slices.ContainsFunc(b.matrix, func(a axis) bool { return a.name == name }) {
			return errorAt(b.node, "%s is both a secret and a variable of env or matrix", name)
		}
	}
	return nil
}

// Secrets lists, once each, the secrets that the selected jobs name.
func (s Selection) Secrets() (names []string) {
	for _, t := range s.jobs {
		names = append(names, t.SecretNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
