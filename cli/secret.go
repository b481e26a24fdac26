package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/internal/textfile"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

func secretCommand(g *globals) *cobra.Command {
	var project, value string
	cmd := &cobra.Command{
		Use: "secret", Aliases: []string{"secrets"}, Short: "Set, list and delete the secrets of projects",
		Example: "  cat token.txt | kfarm secret set HF_TOKEN --project llm", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	checkTarget := func(_ *cobra.Command, args []string) error {
		if project == "" {
			return badinput.Errorf("give --project: a secret belongs to one")
		}
		if err := job.CheckSecretName(args[0]); err != nil {
			return badinput.Mark(err)
		}
		return nil
	}
	set := &cobra.Command{
		Use: "set NAME", Short: "Store the value on standard input, encrypted; it is never shown again",
		Example: "  cat token.txt | kfarm secret set HF_TOKEN --project llm", Args: cobra.ExactArgs(1),
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			if err = checkTarget(cmd, args); err == nil {
				value, err = readSecret(args[0])
			}
			return err
		},
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, args []string) error {
			secret, err := f.SetSecret(ctx, project, args[0], value)
			if err != nil {
				return err
			}
			warnOfUnlimitedTokens(ctx, f)
			return g.Print(secret, secretTable(secret))
		}),
	}
	list := &cobra.Command{
		Use: "list", Short: "List secrets, without their values", Example: "  kfarm secret list --project llm", Args: cobra.NoArgs,
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			secrets, err := f.Secrets(ctx, project)
			if err != nil {
				return err
			}
			for _, secret := range secrets {
				if secret.Problem != "" {
					console.Warnf("%s of %s cannot be used: %s", secret.Name, secret.Project, secret.Problem)
				}
			}
			return g.Print(secrets, secretTable(secrets...))
		}),
	}
	remove := &cobra.Command{
		Use: "delete NAME", Short: "Delete a secret", Example: "  kfarm secret delete HF_TOKEN --project llm", Args: cobra.ExactArgs(1),
		PreRunE: checkTarget,
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, args []string) error {
			secret, err := f.DeleteSecret(ctx, project, args[0])
			if err != nil {
				return err
			}
			return g.Print(secret, fmt.Sprintf("deleted %s of %s\n", secret.Name, report.Printable(secret.Project)))
		}),
	}
	for _, command := range []*cobra.Command{set, list, remove} {
		command.Flags().StringVar(&project, "project", "", "project that the secrets belong to")
		cmd.AddCommand(command)
	}
	return cmd
}

// readSecret drops the line break that echo or an editor puts after one line. A value of several lines, such as a key file, stays whole.
func readSecret(name string) (string, error) {
	content, err := readUnseen("value of " + name + ": ")
	if err != nil {
		return "", err
	}
	value := string(content)
	if line := strings.TrimRight(value, "\r\n"); !strings.Contains(line, "\n") {
		value = line
	}
	if err := api.CheckSecretValue(value); err != nil {
		return "", badinput.Errorf("reading %s from standard input: %w", name, err)
	}
	return value, nil
}

// readUnseen reads all of standard input, or from a terminal one line that it does not show.
func readUnseen(prompt string) ([]byte, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return io.ReadAll(io.LimitReader(textfile.NewReader(os.Stdin), 2*api.MaxSecretBytes))
	}
	// In raw mode Ctrl-C ends the read, so the terminal is always restored.
	state, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }()
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword(prompt)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return []byte(line), err
}

// warnOfUnlimitedTokens names the ci tokens that can start jobs under any project's name.
func warnOfUnlimitedTokens(ctx context.Context, f *farm.Conn) {
	// The secret is stored, so a failure here changes nothing.
	tokens, _ := f.Tokens(ctx)
	var unlimited []string
	for _, t := range tokens {
		if live := t.RevokedAt == nil && (t.ExpiresAt == nil || t.ExpiresAt.After(time.Now())); live && t.Role == api.RoleCI && t.OnlyProjects == nil {
			unlimited = append(unlimited, strings.TrimSpace(fmt.Sprint(t.ID, " ", t.Name)))
		}
	}
	if len(unlimited) > 0 {
		console.Warnf(`these ci tokens can use the secrets of every project: %s; "kfarm token create --role ci --only-project P" makes one that cannot`, strings.Join(unlimited, ", "))
	}
}

func secretTable(secrets ...api.Secret) string {
	table := report.Table{Header: []string{"PROJECT", "NAME", "SET"}}
	for _, s := range secrets {
		table.Add(s.Project, s.Name, report.LocalTime(&s.UpdatedAt))
	}
	return table.String()
}
