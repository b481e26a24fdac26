package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// partBytes is what an upload holds in memory. S3's 10,000 parts then allow 312 GiB.
const partBytes = 32 << 20

type bucket struct {
	client                 *minio.Core
	location, name, prefix string
}

func openBucket(location string) (Store, error) {
	u, err := url.Parse(location)
	if err != nil || u.Host == "" || u.User != nil {
		return nil, errors.New("the store must be s3://BUCKET/PREFIX, with its credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	settings := u.Query()
	for key := range settings {
		if key != "endpoint" && key != "region" {
			return nil, fmt.Errorf("the store has the unknown setting %q (known: endpoint, region)", key)
		}
	}
	endpoint, err := url.Parse(cmp.Or(settings.Get("endpoint"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the store's endpoint must be a URL such as https://s3.example:9000, with no path")
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds:      credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}),
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(settings.Get("region"), os.Getenv("AWS_REGION")),
		MaxRetries: 4,
	})
	if err != nil {
		return nil, fmt.Errorf("the store %s: %w", location, err)
	}
	return bucket{client, location, u.Host, strings.Trim(u.Path, "/")}, nil
}

func (b bucket) String() string { return b.location }

func (b bucket) Put(ctx context.Context, name string, size int64, content io.Reader) error {
	// The library abandons the parts of a failed upload only while its context lasts. A sender that goes fails the read anyway.
	if size >= partBytes {
		ctx = context.WithoutCancel(ctx)
	}
	_, err := b.client.Client.PutObject(ctx, b.name, path.Join(b.prefix, name), content, size, minio.PutObjectOptions{PartSize: partBytes})
	return err
}

func (b bucket) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	if offset > 0 {
		if err := options.SetRange(offset, 0); err != nil {
			return nil, err
		}
	}
	content, _, _, err := b.client.GetObject(ctx, b.name, path.Join(b.prefix, name), options)
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return content, err
}

func (b bucket) Remove(ctx context.Context, name string) error {
	return b.client.RemoveObject(ctx, b.name, path.Join(b.prefix, name), minio.RemoveObjectOptions{})
}
