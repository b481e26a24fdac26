//go:build !slim

package cli

import (
	"fmt"
	"net/url"

	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/cli/console"
)

// printWelcome says where the farm is, and how to sign in. It names the token's file, since this output often ends in a log.
func (g *globals) printWelcome(address string) {
	tokenFile := localfarm.Dir(g.dataDir).TokenFile()
	// The farm made the address from a host and a port.
	u, _ := url.Parse(address)
	sslMode := map[string]string{"http": "disable", "https": "verify-full"}[u.Scheme]
	text := fmt.Sprintf(`The farm is at %[1]s
  Sign in    with the token in %[2]s
             "kfarm token create --role read" makes one for somebody else
  Commands   elsewhere need KFARM_SERVER=%[1]s and KFARM_TOKEN
  SQL        psql "postgresql://kfarm@%[3]s/kfarm?sslmode=%[4]s", with a token as the password
`, address, tokenFile, u.Host, sslMode)
	if err := g.Print(map[string]string{"url": address, "token_file": tokenFile}, text); err != nil {
		console.Warnf("%v", err)
	}
}
