package runner

import (
	"fmt"
	"os"
)

// exportSecrets makes the named values variables of the programs that this process starts.
func exportSecrets(names []string, values map[string]string) error {
	for _, name := range names {
		value, found := values[name]
		if !found {
			return fmt.Errorf("the project has no secret %s", name)
		}
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("the secret %s: %w", name, err)
		}
	}
	return nil
}
