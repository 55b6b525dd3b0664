//go:build !unix

package watch

import (
	"context"
	"os"
)

// Screen writes plain lines.
func Screen(ctx context.Context, target Target, _, out *os.File, opts Options) error {
	return Lines(ctx, target, out, opts)
}
