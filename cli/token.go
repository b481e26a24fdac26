package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

func tokenCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "token", Aliases: []string{"tokens"}, Short: "Create, list and revoke tokens",
		Example: "  kfarm token create --role ci --name github", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var id int64
	cmd.AddCommand(
		createTokenCommand(g),
		&cobra.Command{
			Use: "list", Short: "List tokens, without their secrets", Example: "  kfarm token list", Args: cobra.NoArgs,
			RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
				tokens, err := f.Tokens(ctx)
				if err != nil {
					return err
				}
				return g.Print(tokens, tokenTable(tokens...))
			}),
		},
		&cobra.Command{
			Use: "revoke ID", Short: "End a token for good", Example: "  kfarm token revoke 3",
			Args: numberArgument(&id, `a token's ID, as in "kfarm token list"`),
			RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
				token, err := f.RevokeToken(ctx, id)
				if err != nil {
					return err
				}
				return g.Print(token, tokenTable(token))
			}),
		},
	)
	return cmd
}

func createTokenCommand(g *globals) *cobra.Command {
	var request api.TokenRequest
	var lifetime time.Duration
	cmd := &cobra.Command{
		Use: "create", Short: "Print a new token, alone", Example: "  kfarm token create --role enroll --expires 24h", Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if !slices.Contains([]api.Role{api.RoleRead, api.RoleCI, api.RoleEnroll, api.RoleAdmin}, request.Role) {
				return badinput.Errorf("--role must be read, ci, enroll or admin, not %q", request.Role)
			}
			if request.OnlyProjects != nil && (request.Role != api.RoleCI || slices.Contains(request.OnlyProjects, "")) {
				return badinput.Errorf("--only-project needs a project's name, and --role ci")
			}
			if lifetime < 0 {
				return badinput.Errorf("--expires must not be negative")
			}
			if lifetime > 0 {
				request.ExpiresAt = new(time.Now().Add(lifetime))
			}
			return nil
		},
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			token, err := f.CreateToken(ctx, request)
			if err != nil {
				return err
			}
			return g.Print(token, token.Secret+"\n")
		}),
	}
	cmd.Flags().StringVar((*string)(&request.Role), "role", "", "read, ci, enroll or admin")
	cmd.Flags().StringVar(&request.Name, "name", "", "what the token is for")
	cmd.Flags().StringArrayVar(&request.OnlyProjects, "only-project", nil, "let a ci token start jobs, and so use secrets, only in this project (repeatable; default: in any)")
	cmd.Flags().DurationVar(&lifetime, "expires", 0, "how long it lasts (default: until it is revoked)")
	return cmd
}

func tokenTable(tokens ...api.Token) string {
	table := report.Table{Header: []string{"ID", "ROLE", "NAME", "CREATED", "EXPIRES", "REVOKED", "ONLY PROJECTS"}}
	for _, t := range tokens {
		table.Add(fmt.Sprint(t.ID), string(t.Role), t.Name, report.LocalTime(&t.CreatedAt), report.LocalTime(t.ExpiresAt), report.LocalTime(t.RevokedAt), strings.Join(t.OnlyProjects, ", "))
	}
	return table.String()
}
