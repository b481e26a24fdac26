package sqlwire

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Drivers send statements about the session itself, which are answered here. Whatever these patterns miss goes to
// Postgres, which is let run only queries, so no limit rests on them but for the name in a SET.

var (
	// settable change how values are written or names are found, and nothing else.
	settable = []string{
		"application_name", "bytea_output", "client_encoding", "client_min_messages", "datestyle", "extra_float_digits",
		"intervalstyle", "search_path", "timezone",
	}
	// reported are those that Postgres tells its clients of.
	reported = []string{
		"server_version", "server_encoding", "client_encoding", "application_name", "DateStyle", "IntervalStyle", "TimeZone",
		"integer_datetimes", "standard_conforming_strings", "default_transaction_read_only", "in_hot_standby",
	}

	leadingNothing = regexp.MustCompile(`(?s)^(?:[\s;]|--[^\n\r]*|/\*.*?\*/)*`)
	startupOption  = regexp.MustCompile(`^\s*(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)\s*`)
	escaped        = regexp.MustCompile(`\\(.)`)
)

type command func(context.Context, *session) error

func whole(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(?:` + strings.ReplaceAll(pattern, " ", `\s+`) + `)[\s;]*$`)
}

const (
	// modes leaves out the stricter levels of isolation: each query sees the data as it is when it starts.
	modes = `(?:[\s,]+(?:isolation level read (?:un)?committed|read only|read write|(?:not )?deferrable))*`
	word  = `"?(\w+)"?`
)

// commands are tried in order. Each gets the pattern's groups.
var commands = []struct {
	pattern *regexp.Regexp
	tag     string
	run     func(ctx context.Context, c *session, groups []string) error
}{
	{whole(`(?:begin(?: work| transaction)?|start transaction)` + modes), "BEGIN", setTransaction(true)},
	{whole(`(?:commit|end)(?: work| transaction)?`), "COMMIT", setTransaction(false)},
	{whole(`(?:rollback|abort)(?: work| transaction)?`), "ROLLBACK", setTransaction(false)},
	{whole(`savepoint ` + word), "SAVEPOINT", nil},
	{whole(`release (?:savepoint )?` + word), "RELEASE", nil},
	{whole(`rollback to (?:savepoint )?` + word), "ROLLBACK", nil},
	{whole(`set (?:session characteristics as )?transaction` + modes), "SET", nil},
	{whole(`(?:begin|start|set)\b[\w\s,]*(?:repeatable read|serializable)[\w\s,]*|declare .*`), "", func(context.Context, *session, []string) error {
		return refuse(notSupported, "each query sees the data as it is when it starts, so there are no cursors, and no isolation above READ COMMITTED")
	}},
	{whole(`deallocate (?:prepare )?all`), "DEALLOCATE ALL", func(_ context.Context, c *session, _ []string) error {
		clear(c.statements)
		return nil
	}},
	{whole(`deallocate (?:prepare )?` + word), "DEALLOCATE", func(_ context.Context, c *session, groups []string) error {
		delete(c.statements, groups[1])
		return nil
	}},
	{whole(`discard all`), "DISCARD ALL", func(ctx context.Context, c *session, _ []string) error {
		clear(c.statements)
		return c.apply(ctx, c.initial)
	}},
	{whole(`reset all`), "RESET", func(ctx context.Context, c *session, _ []string) error { return c.apply(ctx, c.initial) }},
	{whole(`reset ` + word), "RESET", func(ctx context.Context, c *session, groups []string) error {
		name, settings := strings.ToLower(groups[1]), maps.Clone(c.settings)
		if delete(settings, name); c.initial[name] != "" {
			settings[name] = c.initial[name]
		}
		return c.apply(ctx, settings)
	}},
	{whole(`set (?:session )?time zone\b.*`), "SET", func(ctx context.Context, c *session, groups []string) error {
		return c.set(ctx, "timezone", groups[0])
	}},
	{whole(`set (?:session )?` + word + `(?:\s*=| to\b)(.*)`), "SET", func(ctx context.Context, c *session, groups []string) error {
		return c.set(ctx, groups[1], "SET "+groups[1]+" = "+groups[2])
	}},
}

func setTransaction(open bool) func(context.Context, *session, []string) error {
	return func(_ context.Context, c *session, _ []string) error {
		c.inTransaction = open
		return nil
	}
}

// sessionCommand is nil for a statement that is Postgres's to judge.
func sessionCommand(sql string) command {
	if sql = sql[len(leadingNothing.FindString(sql)):]; sql == "" {
		// Drivers test a connection so.
		return func(_ context.Context, c *session) error {
			c.client.Send(&pgproto3.EmptyQueryResponse{})
			return nil
		}
	}
	for _, known := range commands {
		if groups := known.pattern.FindStringSubmatch(sql); groups != nil {
			return func(ctx context.Context, c *session) error {
				if known.run != nil {
					if err := known.run(ctx, c, groups); err != nil {
						return err
					}
				}
				c.client.Send(&pgproto3.CommandComplete{CommandTag: []byte(known.tag)})
				return nil
			}
		}
	}
	return nil
}

func addSetting(settings map[string]string, name, statement string) error {
	const maxBytes = 4096
	switch name = strings.ToLower(name); {
	case !slices.Contains(settable, name):
		return refuse(notPermitted, "permission denied to set %.64q: a connection to the farm can set only %s", name, strings.Join(settable, ", "))
	case len(statement) > maxBytes:
		return refuse(limitExceeded, "the value of %s is longer than the limit of %d bytes", name, maxBytes)
	}
	settings[name] = statement
	return nil
}

func (c *session) set(ctx context.Context, name, statement string) error {
	settings := maps.Clone(c.settings)
	if err := addSetting(settings, name, statement); err != nil {
		return err
	}
	return c.apply(ctx, settings)
}

// apply has Postgres try the settings, and keeps them for the queries to come.
func (c *session) apply(ctx context.Context, settings map[string]string) error {
	q, err := c.connect(ctx, settings)
	if err != nil {
		return err
	}
	values := map[string]string{}
	err = q.use(func(stream *db.Stream) error {
		for _, name := range reported {
			values[name] = stream.Setting(name)
		}
		return nil
	})
	q.close()
	if err != nil {
		return err
	}
	c.settings = settings
	for _, name := range reported {
		c.client.Send(&pgproto3.ParameterStatus{Name: name, Value: values[name]})
	}
	return nil
}

// startupSettings reads a client's first message. Any names of a user and a database will do.
func startupSettings(parameters map[string]string) (map[string]string, error) {
	values := maps.Clone(parameters)
	for options := strings.TrimSpace(values["options"]); options != ""; {
		groups := startupOption.FindStringSubmatch(options)
		if groups == nil {
			return nil, refuse(notSupported, "options must be of the form -c NAME=VALUE, not %.64q", options)
		}
		values[strings.ReplaceAll(groups[1], "-", "_")], options = escaped.ReplaceAllString(groups[2], "$1"), options[len(groups[0]):]
	}
	settings := map[string]string{}
	for name, value := range values {
		if name == "user" || name == "database" || name == "options" {
			continue
		}
		// In quotes, a list of schemas would be one name.
		if name != "search_path" {
			value = db.Literal(value)
		}
		if err := addSetting(settings, name, "SET "+name+" = "+value); err != nil {
			return nil, err
		}
	}
	return settings, nil
}
