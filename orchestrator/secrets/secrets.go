// Package secrets keeps projects' secrets encrypted in Postgres, under a key that is neither there nor in a backup.
package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Vault is one orchestrator's access to the secrets.
type Vault struct {
	DB  *db.Pool
	Key KeySource
}

// refusal is an error that only a person can mend.
type refusal struct{ error }

func (refusal) Unwrap() error { return db.ErrInvalid }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

const keyAdvice = "copy secrets.key from the data directory of the farm that set it, or give its content as KFARM_SECRETS_KEY"

// Set stores or replaces a secret.
func (v Vault) Set(ctx context.Context, project, name, value string) (api.Secret, error) {
	if err := cmp.Or(job.CheckSecretName(name), api.CheckSecretValue(value)); err != nil {
		return api.Secret{}, refusal{err}
	}
	stored, err := putSealed(ctx, v.DB, func(keyIDs []string) (SealedSecret, error) {
		k, err := v.keyForWriting(keyIDs)
		if err != nil {
			return SealedSecret{}, err
		}
		sealed := k.Seal(nil, nil, []byte(value), binding(project, name))
		return SealedSecret{Secret: api.Secret{Project: project, Name: name}, KeyID: k.id, Sealed: sealed}, nil
	})
	return stored.Secret, err
}

// keyForWriting keeps orchestrators of one farm from each storing secrets that the others cannot read.
func (v Vault) keyForWriting(inUse []string) (key, error) {
	k, err := v.Key.load()
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err != nil && !missing:
		return k, refusal{err}
	case v.Key.Shared && len(inUse) > 0 && !slices.Contains(inUse, k.id):
		return k, refusef(`this orchestrator lacks the key that the farm's other secrets were set with: %s; if that key is lost, first delete those that "kfarm secret list" shows`, keyAdvice)
	case missing:
		return v.Key.create()
	}
	return k, nil
}

// List describes a project's secrets, or with no project those of all.
func (v Vault) List(ctx context.Context, project string) ([]api.Secret, error) {
	stored, err := listSealed(ctx, v.DB, project)
	secrets := make([]api.Secret, len(stored))
	for i, secret := range stored {
		secrets[i] = secret.Secret
		if _, err := v.open(secret); err != nil {
			secrets[i].Problem = err.Error()
		}
	}
	return secrets, err
}

// Values decrypts the named secrets of a project. It returns db.ErrInvalid, with what to do, unless it can give them all.
func (v Vault) Values(ctx context.Context, project string, names []string) (map[string]string, error) {
	values := map[string]string{}
	if len(names) == 0 {
		return values, nil
	}
	stored, err := listSealed(ctx, v.DB, project)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		i := slices.IndexFunc(stored, func(s SealedSecret) bool { return s.Project == project && s.Name == name })
		if i < 0 {
			return nil, refusef("the project %s has no secret %s; an admin can add it with: kfarm secret set %s --project %s", project, name, name, shellescape.Quote(project))
		}
		if values[name], err = v.open(stored[i]); err != nil {
			return nil, refusef("the secret %s of the project %s cannot be used: %w", name, project, err)
		}
	}
	return values, nil
}

func (v Vault) open(secret SealedSecret) (string, error) {
	k, err := v.Key.load()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("this orchestrator has no key for secrets, and a backup holds none: %s; or else set the secret again", keyAdvice)
	case err != nil:
		return "", err
	case k.id != secret.KeyID:
		return "", fmt.Errorf("this orchestrator has the wrong key for the secret: %s; or else set the secret again", keyAdvice)
	}
	value, err := k.Open(nil, nil, secret.Sealed, binding(secret.Project, secret.Name))
	if err != nil {
		return "", errors.New("it was altered in the database; set it again")
	}
	return string(value), nil
}
