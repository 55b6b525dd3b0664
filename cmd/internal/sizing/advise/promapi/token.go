package promapi

import (
	"errors"
	"fmt"
	"strings"

	"github.com/headroom/headroom/cmd/internal/ui/files"
)

// ReadToken reads a bearer token from a file, less any space, byte order mark or "Bearer" around it.
// Its errors do not name the file, since a token is easily given in place of the name.
func ReadToken(path string) (string, error) {
	text, err := files.ReadText(path, 64<<10)
	if err != nil {
		return "", fmt.Errorf("cannot read it: %w", err)
	}
	words := strings.Fields(string(text))
	if len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		words = words[1:]
	}
	if len(words) != 1 {
		return "", errors.New("it must hold one token and nothing else")
	}
	return words[0], nil
}
