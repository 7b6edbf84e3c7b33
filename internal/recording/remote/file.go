package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/endpoint"
)

// IsFile reports whether a URL names a saved recording rather than a server.
func IsFile(text string) bool {
	u, err := endpoint.Parse(text)
	return err == nil && endpoint.IsURL(text) && slices.Contains([]string{".pprof", ".prof", ".pb", ".gz", ".pgo", ".out", ".trace"}, path.Ext(u.Path))
}

// Download copies such a file to somewhere under dir, and returns its name there.
func Download(ctx context.Context, text string, access endpoint.Access, dir string) (string, error) {
	const patience, limit = 30 * time.Minute, 8 << 30
	u, err := endpoint.Parse(text)
	if err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(dir, ""); err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(dir, filepath.Base(u.Path)))
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := errors.Join(access.Fetch(ctx, u, nil, file, limit), file.Close()); err != nil {
		return "", fmt.Errorf("cannot fetch %s: %w", endpoint.Name(u), err)
	}
	return file.Name(), nil
}
