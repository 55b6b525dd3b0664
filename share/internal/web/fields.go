package web

import (
	"mime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/headroom/headroom/share/internal/store"
)

const (
	maxNameBytes       = 255
	maxNoteBytes       = 500
	maxLabelBytes      = 200
	maxPassphraseBytes = 500
	maxTypeBytes       = 255
)

func parseName(name string) (string, error) {
	switch {
	case name == "":
		return "", badInput("The file has no name. Give it one.")
	case len(name) > maxNameBytes:
		return "", badInput("The file's name has %d bytes. Shorten it to %d.", len(name), maxNameBytes)
	case strings.ContainsAny(name, `/\`):
		return "", badInput("The file's name %q has a slash. Send the name without its folder.", name)
	case name == "." || strings.HasPrefix(name, ".."):
		return "", badInput("The file's name %q is a dot or starts with two. Rename it.", name)
	}
	name = strings.ToValidUTF8(name, "_")
	if strings.ContainsFunc(name, func(c rune) bool { return unicode.IsControl(c) && c != '\t' }) {
		return "", badInput("The file's name %q has a line break or another control character. Rename it.", name)
	}
	return name, nil
}

func parseText(what, text string, limit int) (string, error) {
	if len(text) > limit {
		return "", badInput("The %s has %d bytes. Shorten it to %d.", what, len(text), limit)
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "?"), nil
}

// cleanType drops a type that is unfit for a header. The name's extension then decides.
func cleanType(contentType string) string {
	kind, _, err := mime.ParseMediaType(contentType)
	if err != nil || !strings.Contains(kind, "/") || len(contentType) > maxTypeBytes || strings.ContainsFunc(contentType, unicode.IsControl) {
		return ""
	}
	return contentType
}

func hashPassphrase(passphrase string) (string, error) {
	if passphrase == "" {
		return "", nil
	}
	// curl -F 'passphrase=<FILE' and echo add what no recipient could type into the form.
	passphrase = strings.TrimRight(strings.TrimPrefix(passphrase, "\uFEFF"), "\r\n")
	if passphrase == "" || strings.ContainsAny(passphrase, "\r\n\x00") || !utf8.ValidString(passphrase) {
		return "", badInput("Nobody could type the passphrase. Send one line of UTF-8 text.")
	}
	if len(passphrase) > maxPassphraseBytes {
		return "", badInput("The passphrase has %d bytes. Shorten it to %d.", len(passphrase), maxPassphraseBytes)
	}
	return store.HashPassphrase(passphrase)
}
