package httpcompress

import (
	"strconv"
	"strings"
)

// accepted is what a client's Accept-Encoding leaves to choose from. Both codings are set only if it likes them equally.
type accepted struct {
	gzip, zstd bool
	noIdentity bool // it refuses a body with no coding
}

// parseAcceptEncoding reads the lines of an Accept-Encoding header (RFC 9110, section 12.5.3).
func parseAcceptEncoding(lines []string) accepted {
	const unlisted = -1.0
	gzip, zstd, identity, others := unlisted, unlisted, unlisted, unlisted
	for _, line := range lines {
		for item := range strings.SplitSeq(line, ",") {
			name, params, _ := strings.Cut(item, ";")
			var q *float64
			switch name = strings.TrimSpace(name); {
			case isToken(name, "gzip"), isToken(name, "x-gzip"):
				q = &gzip
			case isToken(name, "zstd"):
				q = &zstd
			case isToken(name, "identity"):
				q = &identity
			case name == "*":
				q = &others
			default:
				continue
			}
			// Of two weights for one coding the lower is the safe one.
			if w := weight(params); *q == unlisted || w < *q {
				*q = w
			}
		}
	}
	if gzip == unlisted {
		gzip = others
	}
	// A client that says "*" may never have heard of zstd, so it gets that only if it likes gzip less.
	if zstd == unlisted && others > gzip {
		zstd = others
	}
	if identity == unlisted {
		identity = others
	}
	best := max(gzip, zstd)
	if best <= 0 || best < identity {
		return accepted{}
	}
	return accepted{gzip: gzip == best, zstd: zstd == best, noIdentity: identity == 0}
}

// weight returns the q among a coding's parameters. One that cannot be read counts as a refusal.
func weight(params string) float64 {
	for param := range strings.SplitSeq(params, ";") {
		name, value, _ := strings.Cut(param, "=")
		if !isToken(strings.TrimSpace(name), "q") {
			continue
		}
		// Some numbers take ParseFloat a long time, and no weight needs an exponent or this many digits.
		if value = strings.TrimSpace(value); len(value) > 20 || strings.Trim(value, "0123456789.") != "" {
			return 0
		}
		q, _ := strconv.ParseFloat(value, 64)
		return min(q, 1)
	}
	return 1
}

// choose returns the coding for a body of which size bytes are written, perhaps because the handler flushed.
func (a accepted) choose(size int64, flushed bool) *coding {
	// zstd is the quicker, but it hardly shrinks a short body. Nor can it carry history from one encoder to the next,
	// which a stream of short events needs.
	if a.gzip && (!a.zstd || flushed || size < 1<<10) {
		return gzipCoding
	}
	return zstdCoding
}
