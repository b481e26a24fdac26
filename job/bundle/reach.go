package bundle

import (
	"archive/tar"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

// mostCodeBytes bounds the code that is held in memory. What comes later counts as data.
const mostCodeBytes = 256 << 20

var (
	codeExtensions = strings.Fields(".h .hh .hpp .hxx .inc .inl .ipp .tpp .cuh .c .cc .cpp .cxx .cu .metal .py")

	letters    = regexp.MustCompile(`\pL+`)
	fileName   = regexp.MustCompile(`[\pL\d_.+-]+`)
	identifier = regexp.MustCompile(`[\pL\d_]+`)
	inclusion  = regexp.MustCompile(`(?:#[ \t]*(?:include|include_next|import|embed)|__has_include\s*\()[ \t]*[<"]([^>"\n]+)[>"]`)
	importing  = regexp.MustCompile(`(?:\bfrom[ \t]+[\pL\d_.]+[ \t]*)?\bimport\b(?:\s*\([^)]*\)|(?:\\\r?\n|[^\n#;])*)`)
	// These find comments and strings.
	cText      = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|R"\w*\(.*?\)\w*"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'`)
	pythonText = regexp.MustCompile(`(?s)#[^\n]*|""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	// docstring finds those of a module and of a function or class whose heading takes one line.
	docstring = regexp.MustCompile(`(\A|(?m:^)[ \t]*(?:def|class) [^\n"'#]*:\r?\n)\s*"""(?s:.*?)"""`)
	// unnamed finds the ways to a file that need not spell out its name.
	unnamed = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(?:include|include_next|import|embed)[ \t]+[A-Za-z_]\w*[ \t]*(?:\(|\r?$|/[/*])|` +
		`\b(?:__file__|__path__|__FILE__|__import__|importlib|pkgutil|subprocess|listdir|scandir|opendir|iterdir|walk|n?ftw|[ir]?glob|popen|system|\w*directory_iterator)\b`)
)

// Code is a bundle with the text of its C, C++, CUDA, Metal and Python.
type Code struct {
	manifest Manifest
	texts    map[string]string
}

// ReadCode reads the archive once, for any number of calls to Reach.
func (b *Bundle) ReadCode() (Code, error) {
	code, held := Code{b.manifest, map[string]string{}}, int64(0)
	return code, eachEntry(b.Reader(), func(header *tar.Header, content io.Reader) error {
		if header.Typeflag != tar.TypeReg || !slices.Contains(codeExtensions, path.Ext(header.Name)) || held+header.Size > mostCodeBytes {
			return nil
		}
		text, err := io.ReadAll(content)
		code.texts[header.Name], held = string(text), held+header.Size
		return err
	})
}

// Reach is a digest of the files that some sources may read when they are compiled and run. folders are those that are
// searched for headers and modules, and settings is further text that may name files, such as flags.
//
// It errs on the side of more. An include or an import reaches all files of that name, in any folder. A string
// reaches those whose path has one of its words. It is empty if there is no telling: if code lists folders, starts programs
// or computes an include, or if it reaches a file that is not code.
func (c Code) Reach(sources, folders []string, settings string) string {
	r := reach{names: map[string]bool{}, modules: map[string]bool{}, words: map[string]bool{}}
	r.addWords(settings)
	var reached Manifest
	rest, queue := slices.Clone(c.manifest), sources
	for first := true; first || len(queue) > 0; first = false {
		for _, name := range queue {
			text, isCode := c.texts[name]
			if !isCode || !r.read(name, text) {
				return ""
			}
		}
		queue = nil
		rest = slices.DeleteFunc(rest, func(e Entry) bool {
			_, isCode := c.texts[e.Name]
			searched := isCode && slices.ContainsFunc(folders, func(folder string) bool { return folder == "." || strings.HasPrefix(e.Name, folder+"/") })
			named := searched || slices.Contains(sources, e.Name) || r.covers(e.Name)
			if named {
				queue = append(queue, e.Name)
			}
			// A link to a folder can change what any name leads to.
			if named || e.Link != "" && first {
				reached = append(reached, e)
			}
			return named
		})
	}
	return reached.Digest()
}

// reach is what code has named so far, in lower case, since some file systems ignore case.
type reach struct{ names, modules, words map[string]bool }

func (r reach) addWords(text string) {
	for _, word := range letters.FindAllString(strings.ToLower(text), -1) {
		r.words[word] = true
	}
	for _, name := range fileName.FindAllString(strings.ToLower(text), -1) {
		r.names[name] = true
	}
}

// read reports whether a file names all that it may reach.
func (r reach) read(name, text string) bool {
	for _, match := range inclusion.FindAllStringSubmatch(text, -1) {
		r.names[strings.ToLower(path.Base(match[1]))] = true
	}
	text = inclusion.ReplaceAllString(text, "")
	literals := cText
	if path.Ext(name) == ".py" {
		literals, text = pythonText, docstring.ReplaceAllString(text, "$1")
		for _, statement := range importing.FindAllString(strings.ToLower(text), -1) {
			for _, module := range identifier.FindAllString(statement, -1) {
				r.modules[module] = true
			}
		}
		// Its packages are imported before it.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			r.names[strings.ToLower(dir)+"/__init__.py"] = true
		}
	}
	code := literals.ReplaceAllStringFunc(text, func(literal string) string {
		if isComment := literal[0] == '#' || literal[0] == '/'; isComment {
			return ""
		}
		r.addWords(literal)
		return literal
	})
	return !unnamed.MatchString(code)
}

func (r reach) covers(name string) bool {
	name = strings.ToLower(name)
	if r.names[name] || r.names[path.Base(name)] || slices.ContainsFunc(letters.FindAllString(name, -1), func(word string) bool { return r.words[word] }) {
		return true
	}
	module, _, _ := strings.Cut(path.Base(name), ".")
	importable := slices.Contains([]string{".py", ".pyc", ".so", ""}, path.Ext(name))
	// A package's __all__ can import any of its modules.
	return importable && (r.modules[module] || r.modules[path.Base(path.Dir(name))] || name == "__init__.py" && len(r.modules) > 0)
}
