package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

const keyBytes = 32

// KeySource says where an orchestrator finds the key.
type KeySource struct {
	// Text is the key in hexadecimal. If it is empty, File holds that.
	Text string
	// File is made when the first secret is set, and read at each use, so a copy that is put there needs no restart.
	File string
	// Shared says that other orchestrators may use the same database.
	Shared bool
}

// Check refuses a Text that is no key.
func (s KeySource) Check() error {
	if s.Text == "" {
		return nil
	}
	_, err := s.load()
	return err
}

type key struct {
	cipher.AEAD
	// id tells keys apart without giving them away.
	id string
}

// load returns fs.ErrNotExist if there is no key yet.
func (s KeySource) load() (key, error) {
	text, origin := s.Text, "--secrets-key"
	if text == "" {
		content, err := os.ReadFile(s.File)
		if err != nil {
			return key{}, err
		}
		text, origin = string(content), s.File
	}
	raw, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(raw) != keyBytes {
		return key{}, fmt.Errorf(`%s must hold %d hexadecimal digits, as "openssl rand -hex %d" prints`, origin, 2*keyBytes, keyBytes)
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return key{aead, fmt.Sprintf("%.8x", sha256.Sum256(raw))}, err
}

func (s KeySource) create() (key, error) {
	raw := make([]byte, keyBytes)
	_, err := rand.Read(raw)
	if err := errors.Join(err, atomicfile.Write(s.File, fmt.Appendf(nil, "%x\n", raw))); err != nil {
		return key{}, err
	}
	return s.load()
}

// binding keeps a value from being moved to another project or name in the database.
func binding(project, name string) []byte { return []byte(project + "\x00" + name) }
