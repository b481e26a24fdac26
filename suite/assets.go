package suite

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

var sha256Text = regexp.MustCompile(`^[0-9a-f]{64}$`)

// assets reads a mapping from each variable to its file.
func assets(target *[]job.Asset) reader {
	return newReader(variablesOf(assetKeys(new(job.Asset)).schema()), func(f field) error {
		fields, err := variables(f)
		if err != nil {
			return err
		}
		for _, entry := range fields {
			asset, err := readAsset(entry)
			if err != nil {
				return err
			}
			*target = append(*target, asset)
		}
		return nil
	})
}

func assetKeys(a *job.Asset) keys {
	return keys{
		"path":   text(&a.Path).doc("A file beside the command line, which is uploaded once."),
		"url":    text(&a.URL).doc("Where each machine downloads it, in place of a path."),
		"sha256": text(&a.SHA256).required().doc("The file's SHA-256, as sha256sum prints it."),
	}
}

func readAsset(f field) (job.Asset, error) {
	a := job.Asset{Variable: f.key.Value}
	what := "the asset " + a.Variable
	err := assetKeys(&a).read(f.value, what)
	a.SHA256 = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(a.SHA256)), "sha256:")
	switch u, badURL := url.Parse(a.URL); {
	case err != nil:
		return a, err
	case (a.Path == "") == (a.URL == ""):
		return a, errorAt(f.key, `%s needs either a "path" or a "url"`, what)
	case !sha256Text.MatchString(a.SHA256):
		return a, errorAt(f.key, `%s needs a "sha256" of 64 hexadecimal digits, as sha256sum prints it`, what)
	case a.Path != "":
	case badURL != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return a, errorAt(f.key, "the url of %s must start with https:// or http://", what)
	case u.User != nil:
		return a, errorAt(f.key, `the url of %s holds a login, which every reader of the run would see: download the file, and give its "path"`, what)
	}
	return a, nil
}

// requireDistinctAssets keeps an asset's variable from hiding another.
func (b *commandBenchmark) requireDistinctAssets() error {
	for _, asset := range b.command.Assets {
		_, inEnv := b.command.Env[asset.Variable]
		if inEnv || slices.Contains(b.command.Secrets, asset.Variable) || slices.ContainsFunc(b.matrix, func(a axis) bool { return a.name == asset.Variable }) {
			return errorAt(b.node, "%s names both an asset and a variable of env, matrix or secrets", asset.Variable)
		}
	}
	return nil
}

// UploadedAssets lists the distinct assets that the selected jobs name by path.
func (s Selection) UploadedAssets() (distinct []job.Asset) {
	for _, t := range s.jobs {
		if t.Command == nil {
			continue
		}
		for _, asset := range t.Command.Assets {
			if asset.Path != "" && !slices.Contains(distinct, asset) {
				distinct = append(distinct, asset)
			}
		}
	}
	return distinct
}
