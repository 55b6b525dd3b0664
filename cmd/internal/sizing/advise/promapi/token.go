package promapi

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// ReadToken reads a bearer token from a file, less any space, byte order mark or "Bearer" around it.
// Its errors do not name the file, since a token is easily given in place of the name.
func ReadToken(path string) (string, error) {
	const longest = 64 << 10
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, longest+1))
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("cannot read it: %w", cause.Err)
	}
	words := strings.Fields(strings.TrimPrefix(string(text), "\uFEFF"))
	if len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		words = words[1:]
	}
	if len(words) != 1 || len(text) > longest {
		return "", errors.New("it must hold one token and nothing else")
	}
	return words[0], nil
}
