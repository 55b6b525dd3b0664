//go:build tidy

package httpcompress

// This keeps the root in go.mod, and is never built. Early versions of the root hold this package too, so a program
// that had one of them beside this module would fail with an ambiguous import.
import _ "github.com/headroom/headroom"
