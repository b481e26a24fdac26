package releases

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

// release is the folder of one release's fixtures.
type release string

func (r release) path(name string) string { return filepath.Join(string(r), name) }

func load[T any](t *testing.T, r release, name string) (document T) {
	content, err := os.ReadFile(r.path(name))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &document))
	return document
}

// view has no rows if they depend on the day.
type view struct {
	Columns []map[string]any `json:"columns"`
	Rows    []map[string]any `json:"rows"`
}

func columnsOf(h *farmtest.Host, view string) []map[string]any {
	return h.SQL(`select attnum, attname, format_type(atttypid, null) from pg_attribute where attrelid = 'public.` + view + `'::regclass and attnum > 0`)
}

// exchange is one runner process.
type exchange struct {
	Request map[string]any   `json:"request"`
	Replies []map[string]any `json:"replies"`
}

func (e exchange) subject() string {
	job, _ := e.Request["job"].(map[string]any)
	return fmt.Sprint(slices.Sorted(maps.Keys(e.Request)), " ", job["op"], " ", job["backend"])
}

// moveFolders replaces the folders that a request names, which are those of the recording machine.
func (e exchange) moveFolders(to string) {
	e.Request["config"].(map[string]any)["cache_dir"] = to
	if e.Request["dir"] != nil {
		e.Request["dir"] = to
	}
}

var (
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	listedFlag    = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z0-9-]+)`)
)

// flagsOf lists the flags of a command and of all below it, as their help does.
func flagsOf(h *farmtest.Host, command ...string) map[string][]string {
	help := h.Must(append(command, "--help")...)
	_, flagLines, _ := strings.Cut(help, "\nFlags:")
	flags := map[string][]string{}
	for _, match := range listedFlag.FindAllStringSubmatch(flagLines, -1) {
		flags[strings.Join(command, " ")] = append(flags[strings.Join(command, " ")], match[1])
	}
	_, commandLines, _ := strings.Cut(help, "\nAvailable Commands:")
	for _, match := range listedCommand.FindAllStringSubmatch(commandLines, -1) {
		maps.Copy(flags, flagsOf(h, append(slices.Clone(command), match[1])...))
	}
	return flags
}

// openAPI is the farm's document without its prose, which may be reworded.
func openAPI(t *testing.T, h *farmtest.Host, url string) (document map[string]any) {
	token, err := localfarm.Dir(h.DataDir).Token()
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+api.Prefix+"/openapi.json", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	require.NoError(t, json.NewDecoder(answer.Body).Decode(&document))
	delete(document, "info")
	eachObject(document, func(object map[string]any) {
		maps.DeleteFunc(object, func(key string, value any) bool {
			_, isText := value.(string)
			return isText && (key == "description" || key == "summary")
		})
	})
	return document
}

func eachObject(document any, visit func(map[string]any)) {
	switch node := document.(type) {
	case map[string]any:
		visit(node)
		for _, child := range node {
			eachObject(child, visit)
		}
	case []any:
		for _, child := range node {
			eachObject(child, visit)
		}
	}
}

// demands lists what an OpenAPI document requires of the requests to the given paths.
func demands(document map[string]any, paths map[string]any) (required []any) {
	schemas := document["components"].(map[string]any)["schemas"].(map[string]any)
	var follow func(where string, schema any)
	follow = func(where string, schema any) {
		eachObject(schema, func(object map[string]any) {
			if names, ok := object["required"].([]any); ok {
				for _, name := range names {
					required = append(required, fmt.Sprint(where, " ", name))
				}
			}
			if object["required"] == true && object["name"] != nil {
				required = append(required, fmt.Sprint(where, " ", object["name"]))
			}
			if ref, ok := object["$ref"].(string); ok && !strings.Contains(where, ref) {
				follow(ref, schemas[filepath.Base(ref)])
			}
		})
	}
	for path, methods := range paths {
		for method := range methods.(map[string]any) {
			operation, _ := document["paths"].(map[string]any)[path].(map[string]any)[method].(map[string]any)
			follow(method+" "+path, []any{operation["parameters"], operation["requestBody"]})
		}
	}
	return required
}

// lost lists what a JSON document had and no longer has. Objects may gain keys, and arrays items.
func lost(path string, then, now any) (losses []string) {
	switch then := then.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key, value := range then {
			if _, kept := object[key]; !kept {
				losses = append(losses, path+"/"+key+" is gone")
				continue
			}
			losses = append(losses, lost(path+"/"+key, value, object[key])...)
		}
	case []any:
		items, _ := now.([]any)
		items = slices.Clone(items)
		for _, item := range then {
			if i := slices.IndexFunc(items, func(other any) bool { return len(lost("", item, other)) == 0 }); i >= 0 {
				items = slices.Delete(items, i, i+1)
			} else {
				losses = append(losses, fmt.Sprintf("%s no longer has %v", path, item))
			}
		}
	default:
		if then != now {
			losses = append(losses, fmt.Sprintf("%s was %v and is %v", path, then, now))
		}
	}
	return losses
}

func requireKept(t *testing.T, what string, then, now any) {
	t.Helper()
	var documents [2]any
	for i, value := range []any{then, now} {
		encoded, err := json.Marshal(value)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(encoded, &documents[i]))
	}
	require.Empty(t, lost(what, documents[0], documents[1]))
}

func TestLossesAreNoticed(t *testing.T) {
	then := map[string]any{"a": []any{1.0, 1.0}, "b": nil, "c": "x"}
	require.Empty(t, lost("", then, map[string]any{"a": []any{2.0, 1.0, 1.0}, "b": nil, "c": "x", "d": 1.0}))
	require.ElementsMatch(t, []string{"/a no longer has 1", "/b is gone", "/c was x and is y"}, lost("", then, map[string]any{"a": []any{1.0}, "c": "y"}))
}
