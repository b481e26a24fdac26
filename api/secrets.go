package api

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/internal/mask"
)

// MaxSecretBytes bounds a secret's value.
const MaxSecretBytes = 16 << 10

// Secret describes a secret. No route gives its value to anyone but the machine that runs a job which names it.
type Secret struct {
	Project   string    `json:"project"`
	Name      string    `json:"name"`
	UpdatedAt time.Time `json:"updated_at"`
	Problem   string    `json:"problem,omitempty" db:"-" doc:"Why this orchestrator cannot decrypt it."`
}

// SecretValue sets a secret.
type SecretValue struct {
	Value string `json:"value" doc:"From 6 bytes to 16 KiB of text."`
}

// CheckSecretValue refuses what a variable cannot hold, or a log cannot hide. Its errors never quote the value.
func CheckSecretValue(value string) error {
	switch {
	case value == "":
		return errors.New("the value is empty")
	case len(value) > MaxSecretBytes:
		return fmt.Errorf("the value is longer than the limit of %d KiB", MaxSecretBytes>>10)
	case !utf8.ValidString(value) || strings.Contains(value, "\x00"):
		return errors.New("the value is not UTF-8 text; encode it, for example with base64")
	case len(strings.TrimSpace(value)) < mask.MinLength:
		return fmt.Errorf("the value has fewer than %d characters, which is too short to hide in logs", mask.MinLength)
	}
	return nil
}
