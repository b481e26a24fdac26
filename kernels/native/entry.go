package native

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// entry is the function of one launch. A pointer to it is compiled after the source that declares it, which finds a
// static function or a template's instance too, and records the signature.
type entry struct {
	name  string
	index int
	// homes are the sources that may yet declare it, the likeliest first. The empty name leaves it to the linker.
	homes []string
	// complaint is why the first home would not do.
	complaint string
}

func entrySymbol(index int) string { return "kfarm_entry_" + strconv.Itoa(index) }

var (
	plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// baseName finds gemm in fast::gemm<float, 4>.
	baseName = regexp.MustCompile(`(\w*)\s*(<.*)?$`)
)

func findEntries(p *backend.Program, texts map[string]string) (entries []*entry) {
	for i, l := range p.Launches {
		e, isPlain := &entry{name: l.Entry, index: i}, plainName.MatchString(l.Entry)
		mention := regexp.MustCompile(`\b` + baseName.FindStringSubmatch(l.Entry)[1] + `\b`)
		var silent []string
		for _, source := range p.Sources {
			switch text, isText := texts[source]; {
			case !isText || !isPlain && languageOf(source) != languageCXX:
			case mention.MatchString(text):
				e.homes = append(e.homes, source)
			default:
				silent = append(silent, source)
			}
		}
		if e.homes = append(e.homes, silent...); isPlain {
			e.homes = append(e.homes, "")
		}
		entries = append(entries, e)
	}
	return entries
}

// pointersIn is the code that follows a source. Each line is named after its symbol, for moveEntries.
func pointersIn(source string, entries []*entry) string {
	var code strings.Builder
	for _, e := range entries {
		if len(e.homes) == 0 || e.homes[0] != source {
			continue
		}
		format := `%[3]s __typeof__(&%[2]s) %[1]s = &%[2]s;`
		if source == "" {
			format = `void %[2]s(void); %[3]s void *%[1]s = %[2]s;`
		} else if languageOf(source) == languageCXX {
			format = `extern "C" { %[3]s auto %[1]s = &%[2]s; }`
		}
		fmt.Fprintf(&code, "#line 1 \"%[1]s\"\n"+format+"\n", entrySymbol(e.index), e.name, `__attribute__((visibility("default")))`)
	}
	return code.String()
}

var pointerError = regexp.MustCompile(`^kfarm_entry_(\d+):[\d:]* (?:fatal )?error: (.*)`)

// moveEntries sends the entries that a compiler did not find to their next homes. It reports false if the source has errors of its own.
func moveEntries(entries []*entry, printed string) bool {
	moved := map[*entry]bool{}
	for _, line := range errorLines(printed) {
		match := pointerError.FindStringSubmatch(line)
		if match == nil {
			return false
		}
		index, _ := strconv.Atoi(match[1])
		if index < len(entries) && !moved[entries[index]] && len(entries[index].homes) > 0 {
			e := entries[index]
			e.homes, e.complaint, moved[e] = e.homes[1:], cmp.Or(e.complaint, match[2]), true
		}
	}
	return len(moved) > 0
}

func (e *entry) isUndefinedIn(printed string) bool {
	name := regexp.QuoteMeta(e.name)
	return regexp.MustCompile("(?m)undefined reference to `" + name + `'|undefined symbol: ` + name + `$|"_` + name + `", referenced`).MatchString(printed)
}

func (b *build) missing(e *entry, objects []string) error {
	const mostNames = 12
	names := definedFunctions(b.Dir, objects)
	if len(names) > mostNames {
		names = append(names[:mostNames], "and more")
	}
	text := fmt.Sprintf("there is no single function %s in %s", e.name, strings.Join(b.Sources, ", "))
	if !slices.Contains(names, e.name) {
		text = strings.Replace(text, "single ", "", 1)
	}
	if len(names) > 0 {
		text += "; the functions there are " + strings.Join(names, ", ")
	}
	// What a compiler says of an overload or a template's arguments helps; that a name is undeclared adds nothing.
	if e.complaint != "" && !strings.Contains(e.complaint, "declared") {
		text += " (" + e.complaint + ")"
	}
	return backend.Unbuilt("%s", text)
}

// definedFunction matches a line of nm, and leaves out the parameters of a C++ name.
var definedFunction = regexp.MustCompile(`(?m)^[0-9a-f]+ T ([\w:]+)(\(.*)?$`)

// definedFunctions is only a hint, so it is empty on a machine without nm.
func definedFunctions(dir string, objects []string) (names []string) {
	for _, object := range objects {
		cmd := exec.Command("nm", map[bool]string{false: "-C", true: "-CD"}[filepath.Ext(object) == ".so" && runtime.GOOS != "darwin"], object)
		cmd.Dir = dir
		listing, _ := cmd.Output()
		for _, match := range definedFunction.FindAllStringSubmatch(string(listing), -1) {
			name := match[1]
			if runtime.GOOS == "darwin" {
				name = strings.TrimPrefix(name, "_")
			}
			if !strings.HasPrefix(name, "_") && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
