//go:build !unix

package watch

import (
	"context"
	"os"
)

// CanDraw finds no terminal, since a Windows console may print escape sequences as they are.
func CanDraw(*os.File, func(string) string) bool { return false }

// Screen writes plain lines.
func Screen(ctx context.Context, target Target, _, out *os.File, opts Options) error {
	return Lines(ctx, target, out, opts)
}
