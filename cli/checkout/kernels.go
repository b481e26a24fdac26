package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/suite"
)

// placeKernels finds the suite file among the files that are sent, since its kernels' paths start there.
// A suite that git does not cover brings its own folder instead of the repository.
func (c *Code) placeKernels(ctx context.Context) error {
	sources := c.Suite.Sources()
	if c.SuiteDir, c.loose = "", nil; len(sources) == 0 {
		return nil
	}
	dir, err := realPath(filepath.Dir(c.Suite.Path))
	if err != nil {
		return err
	}
	root := c.Root(ctx)
	if root != "" {
		if root, err = realPath(root); err != nil {
			return err
		}
	}
	switch covered := root != "" && within(root, dir); {
	case len(c.Paths) > 0 && !covered:
		return badinput.Errorf("%s is outside the current folder, which --files starts from", c.Suite.Path)
	case len(c.Paths) == 0 && (!covered || gitinfo.Ignores(ctx, c.Suite.Path)):
		if c.loose, err = looseFiles(dir, c.Suite); err != nil {
			return err
		}
		root = c.loose.root
	}
	for _, source := range sources {
		if !within(root, filepath.Join(dir, source)) {
			return badinput.Errorf("%s is outside %s, so it cannot be sent", source, root)
		}
	}
	if relative, _ := filepath.Rel(root, dir); relative != "." {
		c.SuiteDir = filepath.ToSlash(relative)
	}
	return nil
}

// realPath is absolute and has no links, as git's top is. The end of the path need not exist in the working tree.
func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if errors.Is(err, fs.ErrNotExist) {
		resolved, err = realPath(filepath.Dir(absolute))
		resolved = filepath.Join(resolved, filepath.Base(absolute))
	}
	return resolved, err
}

func within(root, name string) bool {
	relative, err := filepath.Rel(root, name)
	return err == nil && filepath.IsLocal(relative)
}

// looseFolder is what is sent of a suite outside git.
type looseFolder struct {
	root  string
	names []string
}

// includable are the extensions of files that a source may include or import.
var includable = strings.Fields(".h .hh .hpp .hxx .inc .inl .ipp .tpp .def .cuh .c .cc .cpp .cxx .cu .metal .py")

// mostLooseEntries bounds the search of a folder that may be a whole home.
const mostLooseEntries = 20_000

// looseFiles lists the sources and the code near them. Only a build or a command, which may read anything, gets the whole folder.
func looseFiles(dir string, s *suite.Suite) (*looseFolder, error) {
	folders, files := []string{dir}, []string{}
	for _, source := range s.Sources() {
		if name := filepath.Join(dir, source); exists(name) {
			folders, files = append(folders, filepath.Dir(name)), append(files, name)
		}
	}
	for _, t := range s.Jobs {
		if t.Kind() == job.KindCommand || t.Workspace != nil && t.Workspace.Build != "" {
			files = append(files, dir)
		}
		if t.Kernel != nil {
			for _, include := range slices.DeleteFunc(slices.Clone(t.Kernel.Include), path.IsAbs) {
				folders = append(folders, filepath.Join(dir, include))
			}
		}
	}
	slices.Sort(folders)
	loose := &looseFolder{root: dir}
	for _, folder := range slices.Compact(folders) {
		for !within(loose.root, folder) {
			loose.root = filepath.Dir(loose.root)
		}
		files = append(files, codeUnder(folder)...)
	}
	slices.Sort(files)
	for _, name := range slices.Compact(files) {
		relative, err := filepath.Rel(loose.root, name)
		if err != nil {
			return nil, err
		}
		loose.names = append(loose.names, relative)
	}
	return loose, nil
}

// codeUnder searches breadth first, so that the limit leaves out only what is far away. It skips environments, data directories
// and what it cannot read.
func codeUnder(folder string) (files []string) {
	var screen bundle.Screen
	for queue, seen := []string{folder}, 0; len(queue) > 0 && seen < mostLooseEntries; queue = queue[1:] {
		dir := queue[0]
		below, _ := filepath.Rel(folder, dir)
		if dir != folder && (exists(filepath.Join(dir, "pyvenv.cfg")) || exists(filepath.Join(dir, "conda-meta")) || screen.FarmData(folder, below+"/") != "") {
			continue
		}
		entries, _ := os.ReadDir(dir)
		seen += len(entries)
		for _, entry := range entries {
			switch name := filepath.Join(dir, entry.Name()); {
			case strings.HasPrefix(entry.Name(), "."):
			case entry.IsDir():
				queue = append(queue, name)
			case entry.Type().IsRegular() && slices.Contains(includable, filepath.Ext(name)):
				files = append(files, name)
			}
		}
	}
	return files
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// CheckSources refuses a source of the working tree that would not reach the machines. A build may still make one.
func (c *Code) CheckSources(ctx context.Context) error {
	if c.Commit != "" && c.loose == nil {
		return nil
	}
	for _, source := range c.Selection.UnbuiltSources() {
		name := filepath.Join(filepath.Dir(c.Suite.Path), source)
		info, err := os.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return badinput.Errorf("%s names %s, and there is no such file; paths start at the suite file", c.Suite.Path, source)
		case err != nil:
			return badinput.Mark(err)
		case info.IsDir():
			return badinput.Errorf("%s names the folder %s; a source is a file", c.Suite.Path, source)
		case c.loose == nil && len(c.Paths) == 0 && gitinfo.Ignores(ctx, name):
			return badinput.Errorf(`git ignores %s, so it is not sent; make it with a "build", or name the files to send with --files`, name)
		}
	}
	return nil
}
