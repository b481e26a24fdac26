package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/download"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
)

// assetEntry is a directory in the cache with one asset's content.
type assetEntry string

func (s *Supervisor) assetEntry(asset job.Asset) assetEntry {
	return assetEntry(s.cacheEntry(assetsFolder, asset.SHA256))
}

// content is the file, whole or in part. files has a link to it under each name that jobs know it by.
func (e assetEntry) content() string { return filepath.Join(string(e), "content") }
func (e assetEntry) files() string   { return filepath.Join(string(e), "files") }

// verifiedMark holds the content's stamp from when its digest was checked.
func (e assetEntry) verifiedMark() string { return filepath.Join(string(e), "verified") }

// failedMark holds why a run cannot have the asset, so that each of its jobs does not download it again.
func (e assetEntry) failedMark(run int64) string {
	return filepath.Join(string(e), fmt.Sprint("failed-", run))
}

func (e assetEntry) stamp() []byte {
	info, err := os.Stat(e.content())
	if err != nil {
		return nil
	}
	return fmt.Append(nil, info.Size(), info.ModTime().UnixNano())
}

func assetsOf(spec job.Spec) []job.Asset {
	if spec.Command == nil || spec.Workspace == nil {
		return nil
	}
	return spec.Command.Assets
}

// fileName is the last part of the path or URL. The file keeps it on a machine, since many programs go by its ending.
func fileName(a job.Asset) string {
	source := a.Path
	if u, err := url.Parse(a.URL); err == nil && a.URL != "" {
		source = u.Path
	}
	const longestName = 255
	if name := path.Base(source); strings.Trim(name, "./") != "" && len(name) <= longestName && !strings.ContainsRune(name, 0) {
		return name
	}
	return "asset"
}

// assetDirs lists the directories that a job must be able to read, and not to write.
func (s *Supervisor) assetDirs(spec job.Spec) (dirs []string) {
	for _, asset := range assetsOf(spec) {
		dirs = append(dirs, s.assetEntry(asset).files())
	}
	return dirs
}

// provideAssets gives t's command the variables that name its assets, or else gives t its result.
func (s *Supervisor) provideAssets(ctx context.Context, t *trial, inHand []string) error {
	if len(assetsOf(t.spec)) == 0 || t.result != nil {
		return nil
	}
	command := *t.spec.Command
	command.Env = map[string]string{}
	maps.Copy(command.Env, t.spec.Command.Env)
	for _, asset := range command.Assets {
		path, err := s.provideAsset(ctx, asset, t.spec.Workspace.Run, inHand)
		if _, refused := errors.AsType[download.Refusal](err); refused {
			// Nothing was learnt about the commit.
			t.result = new(job.Failure(t.spec, job.Lost, "the asset %s: %v", asset.Variable, err).Vetted(t.spec))
			return nil
		} else if err != nil {
			return fmt.Errorf("fetching the asset %s: %w", asset.Variable, err)
		}
		command.Env[asset.Variable] = path
	}
	t.spec.Command = &command
	return nil
}

func (s *Supervisor) provideAsset(ctx context.Context, asset job.Asset, run int64, inHand []string) (path string, err error) {
	e := s.assetEntry(asset)
	switch verified, err := os.ReadFile(e.verifiedMark()); {
	case err == nil && string(verified) == string(e.stamp()) && len(verified) > 0:
		return e.link(fileName(asset))
	case err == nil:
		// Something has written to it.
		if err := removeTree(string(e)); err != nil {
			return "", err
		}
	}
	if reason, err := os.ReadFile(e.failedMark(run)); err == nil {
		return "", download.Refuse("%s", reason)
	}
	if err := os.MkdirAll(string(e), 0o755); err != nil {
		return "", err
	}
	err = s.fetchAsset(ctx, asset, e, inHand)
	if _, refused := errors.AsType[download.Refusal](err); refused {
		_ = os.WriteFile(e.failedMark(run), []byte(err.Error()), 0o600)
	}
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.WriteFile(e.verifiedMark(), e.stamp(), 0o600), os.Chmod(e.content(), 0o444)); err != nil {
		return "", err
	}
	return e.link(fileName(asset))
}

func (e assetEntry) link(name string) (string, error) {
	path := filepath.Join(e.files(), name)
	err := os.MkdirAll(e.files(), 0o755)
	// The job may be another user, whatever the worker's umask.
	for _, dir := range []string{e.files(), string(e), filepath.Dir(string(e))} {
		err = cmp.Or(err, os.Chmod(dir, 0o755))
	}
	if err == nil {
		err = os.Link(e.content(), path)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	// The sandbox shows a folder at its real path alone.
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// fetchAsset leaves content that has the asset's digest, or a part to go on from, or nothing.
func (s *Supervisor) fetchAsset(ctx context.Context, asset job.Asset, e assetEntry, inHand []string) error {
	source, origin := download.FromURL(asset.URL, http.DefaultClient.Do), asset.URL
	if asset.Path != "" {
		source, origin = s.Asset(asset), asset.Path
	}
	reserve := func(has, more int64) error {
		if has+more > job.MaxAssetBytes+1 {
			return download.Refuse("it is past the limit of %d GiB", job.MaxAssetBytes>>30)
		}
		return s.reserveDisk(more, inHand)
	}
	for {
		resumed := e.stamp() != nil
		if err := download.Resume(ctx, e.content(), source, reserve); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
		found, err := bundle.SumFile(ctx, e.content())
		if err != nil || found == asset.SHA256 {
			return err
		}
		if err := os.Remove(e.content()); err != nil {
			return err
		}
		// The part from before may have been of another file.
		if !resumed {
			return download.Refuse("%s has the SHA-256 %s, and the suite says %s", origin, found, asset.SHA256)
		}
	}
}
