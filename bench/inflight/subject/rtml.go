//go:build rtml

package main

import (
	rtml "github.com/odigos-io/go-rtml"

	"github.com/headroom/headroom/bench/inflight/internal/work"
)

// Behind a tag, since go-rtml links only with -ldflags=-checklinkname=0.
func init() { work.IsMemLimitReached = rtml.IsMemLimitReached }
