// Package litestream finds the real Litestream for tests and benchmarks. The server itself never starts it.
package litestream

import (
	"fmt"
	"os"
	"path/filepath"
)

// Version is the one that install.sh, beside this file, builds.
const Version = "v0.5.18"

// Find returns the program that HEADROOM_TEST_LITESTREAM names, or else the one that install.sh built.
func Find() (string, error) {
	program := os.Getenv("HEADROOM_TEST_LITESTREAM")
	if program == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		program = filepath.Join(cache, "headroom-rig", "litestream-"+Version)
	}
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("no Litestream: %w; run share/internal/litestream/install.sh", err)
	}
	return filepath.Abs(program)
}
