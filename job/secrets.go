package job

import (
	"errors"
	"regexp"
	"slices"
)

// MaxSecrets is how many secrets one command may name.
const MaxSecrets = 16

var secretName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// CheckSecretName refuses what cannot be the name of a variable. It does not repeat the text, which may be a misplaced value.
func CheckSecretName(name string) error {
	if !secretName.MatchString(name) {
		return errors.New("a secret is named like a variable, with up to 128 letters, digits and underscores")
	}
	return nil
}

// SecretNames lists, once each, the secrets that the job and its base name.
func (s Spec) SecretNames() (names []string) {
	if s.Base != nil {
		names = s.Base.SecretNames()
	}
	if s.Command != nil {
		names = append(names, s.Command.Secrets...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
