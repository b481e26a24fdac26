package postgres

import (
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

const loginFileName = "login.json"

// ExistingURL is the owner's login to the Database of the server in dir, as it was last started.
// It returns fs.ErrNotExist if there has never been one.
func ExistingURL(dir string) (string, error) {
	var s Server
	err := atomicfile.ReadJSON(filepath.Join(dir, loginFileName), &s.login)
	return s.URL(Database), err
}
