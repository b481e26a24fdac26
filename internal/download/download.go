// Package download brings a large file, such as a job's asset, to disk in constant memory. If a try breaks off, the next
// goes on from where it ended.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// Rest is the content of a file from Start on. A source that cannot skip gives all of it.
type Rest struct {
	io.ReadCloser
	Start int64
	// Size is what is left to read, or -1 if that is not known.
	Size int64
}

// Source opens a file at an offset.
type Source func(ctx context.Context, offset int64) (Rest, error)

// Refusal is an answer that another try would get too.
type Refusal struct{ error }

// Refuse makes a Refusal.
func Refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// FromFile reads a file on this machine.
func FromFile(path string) Source {
	return func(_ context.Context, offset int64) (Rest, error) {
		file, err := os.Open(path)
		if err != nil {
			return Rest{}, Refusal{err}
		}
		info, err := file.Stat()
		if err == nil && !info.Mode().IsRegular() {
			err = fmt.Errorf("%s is not a file", path)
		}
		if err == nil {
			_, err = file.Seek(offset, io.SeekStart)
		}
		if err != nil {
			return Rest{}, Refusal{errors.Join(err, file.Close())}
		}
		return Rest{file, offset, max(0, info.Size()-offset)}, nil
	}
}

// FromURL asks for a range of address through send, which can add a token.
func FromURL(address string, send func(*http.Request) (*http.Response, error)) Source {
	return func(ctx context.Context, offset int64) (Rest, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return Rest{}, Refusal{err}
		}
		// Otherwise Go would unpack a .gz that the server labels as encoded, and its digest would be wrong.
		request.Header.Set("Accept-Encoding", "identity")
		if offset > 0 {
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		}
		response, err := send(request)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			// The address that a redirect led to can hold a signature.
			return Rest{}, failure.Err
		} else if err != nil {
			return Rest{}, err
		}
		return restOf(response, offset)
	}
}

func restOf(response *http.Response, offset int64) (Rest, error) {
	rest := Rest{ReadCloser: response.Body, Size: response.ContentLength}
	status := response.StatusCode
	if status == http.StatusOK {
		return rest, nil
	}
	if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-", &rest.Start); status == http.StatusPartialContent && err == nil && rest.Start <= offset {
		return rest, nil
	}
	_ = response.Body.Close()
	switch err := fmt.Errorf("the server answered %s", response.Status); {
	case status == http.StatusRequestedRangeNotSatisfiable && offset > 0:
		// All of it has come already.
		return Rest{http.NoBody, offset, 0}, nil
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return Rest{}, err
	default:
		return Rest{}, Refusal{err}
	}
}

const (
	// stallLimit ends a try in which nothing has arrived for that long.
	stallLimit = 2 * time.Minute
	// fruitlessTries in a row end the download. One that gets further than those before does not count.
	fruitlessTries = 3
	// stepBytes is how much room is asked for at a time where the size is not known.
	stepBytes = 64 << 20
)

// Resume completes the file at path. Before it writes, it calls reserve with the size so far and the bytes to come.
func Resume(ctx context.Context, path string, source Source, reserve func(has, more int64) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	var furthest int64
	for fruitless := 0; ; {
		has, err := file.Seek(0, io.SeekEnd)
		if err != nil {
			return err
		}
		if has > furthest {
			furthest, fruitless = has, 0
		}
		if err := pause.For(ctx, time.Duration(fruitless)*time.Second); err != nil {
			return err
		}
		if err = try(ctx, file, has, source, reserve); err == nil {
			return file.Sync()
		}
		_, refused := errors.AsType[Refusal](err)
		fruitless++
		if refused || ctx.Err() != nil || fruitless > fruitlessTries {
			return err
		}
	}
}

func try(ctx context.Context, file *os.File, has int64, source Source, reserve func(has, more int64) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("nothing arrived for %s", stallLimit)) })
	defer stall.Stop()
	rest, err := source(ctx, has)
	if err != nil {
		return err
	}
	defer rest.Close()
	if err := file.Truncate(rest.Start); err != nil {
		return err
	}
	step := int64(stepBytes)
	if rest.Size >= 0 {
		// One more, so that the end is seen in the same step.
		step = rest.Size + 1
	}
	for has = rest.Start; ; has += step {
		stall.Stop()
		if err := reserve(has, step); err != nil {
			return err
		}
		if copied, err := io.Copy(file, io.LimitReader(watched{ctx, rest, stall}, step)); err != nil || copied < step {
			return err
		}
	}
}

// watched is a reader that allows each read stallLimit.
type watched struct {
	ctx context.Context
	io.Reader
	stall *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	w.stall.Reset(stallLimit)
	return w.Reader.Read(p)
}
