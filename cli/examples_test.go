package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

const shellWord = `'[^']*'|"[^"]*"|[^\s'"|>)]+`

var (
	exampleCall = regexp.MustCompile(`\bkfarm(?:-new)?((?: +(?:` + shellWord + `))+)`)
	exampleWord = regexp.MustCompile(shellWord)
)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for _, cmd := range visibleCommands(newRoot(&globals{})) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			shown := false
			for _, call := range exampleCall.FindAllStringSubmatch(cmd.Example, -1) {
				called := parseExample(t, call[1])
				shown = shown || strings.HasPrefix(called.CommandPath()+" ", cmd.CommandPath()+" ")
			}
			require.True(t, shown, "no example calls this command or one of its subcommands")
		})
	}
}

// visibleCommands leaves out the slim build's placeholders, which parse nothing.
func visibleCommands(cmd *cobra.Command) []*cobra.Command {
	if cmd.Hidden || cmd.DisableFlagParsing {
		return nil
	}
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, visibleCommands(sub)...)
	}
	return all
}

func parseExample(t *testing.T, line string) *cobra.Command {
	t.Helper()
	words := exampleWord.FindAllString(line, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `'"`)
	}
	cmd, args, err := newRoot(&globals{}).Find(words)
	require.NoError(t, err, line)
	require.NoError(t, cmd.ParseFlags(args), line)
	require.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()), line)
	require.NoError(t, cmd.ValidateRequiredFlags(), line)
	require.NoError(t, cmd.ValidateFlagGroups(), line)
	return cmd
}
