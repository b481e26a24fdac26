package native

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Builtin makes a program of a file that is embedded in kfarm. Its entry is given the tensors, then the sizes.
func Builtin(cacheDir string, files fs.FS, source, entry string, tensors []*tensor.Tensor, sizes ...int) (*backend.Program, error) {
	text, err := fs.ReadFile(files, source)
	if err != nil {
		return nil, err
	}
	p := &backend.Program{Sources: []string{filepath.Base(source)}, DType: tensors[0].DType, Launches: []backend.Launch{{Entry: entry}}}
	p.Content = string(text)
	p.Dir, err = compiled(cacheDir, []string{source, p.Content}, func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, p.Sources[0]), text, 0o600); err != nil {
			return backend.Transient("the compile cache: %w", err)
		}
		return nil
	})
	for _, t := range tensors {
		p.Launches[0].Args = append(p.Launches[0].Args, backend.Arg{Text: t.Name, Tensor: t})
	}
	for _, size := range sizes {
		p.Launches[0].Args = append(p.Launches[0].Args, backend.Arg{Text: "a size", Type: tensor.I64, Value: float64(size)})
	}
	return p, err
}
