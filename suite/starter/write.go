package starter

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write makes a new suite file, for kernel unless that is empty. It changes no file that exists: a reference that is there already is used.
func Write(suiteFile, kernel string) (Start, error) {
	dir, err := filepath.Abs(filepath.Dir(suiteFile))
	here, hereErr := os.Getwd()
	if err := cmp.Or(err, hereErr); err != nil {
		return Start{}, err
	}
	start := Plain(filepath.Base(here))
	if kernel != "" {
		source, err := os.ReadFile(kernel)
		absolute, _ := filepath.Abs(kernel)
		relative, relativeErr := filepath.Rel(dir, absolute)
		if err := cmp.Or(err, relativeErr); err != nil {
			return Start{}, err
		}
		if start, err = From(filepath.Base(here), filepath.ToSlash(relative), strings.TrimPrefix(string(source), "\uFEFF")); err != nil {
			return Start{}, err
		}
	}
	if err := create(suiteFile, start.Suite); err != nil || start.ReferenceFile == "" {
		return start, err
	}
	if err = create(filepath.Join(dir, start.ReferenceFile), start.Reference); errors.Is(err, fs.ErrExist) {
		start.Next, err = start.ReferenceFile+" was there already, and is taken as the reference. Check its entry and args, and the guessed shapes", nil
	}
	return start, err
}

func create(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
