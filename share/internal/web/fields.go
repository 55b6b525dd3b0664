package web

import (
	"mime"
	"net/url"
	"strconv"
	"strings"
	"unicode"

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
	if len(passphrase) > maxPassphraseBytes {
		return "", badInput("The passphrase has %d bytes. Shorten it to %d.", len(passphrase), maxPassphraseBytes)
	}
	return store.HashPassphrase(passphrase)
}

// ownerFields are what only the owner may send with a file.
var ownerFields = []string{"note", "passphrase", "maxDownloads"}

// checkFields is the cheap part of applyFields, for use before the file's bytes arrive.
func checkFields(e *store.Entry, fields url.Values) (err error) {
	for _, name := range ownerFields {
		if e.GuestLinkID != "" && fields.Get(name) != "" {
			return badInput("A guest's upload cannot have a %s field. Send only the file.", name)
		}
	}
	if text := strings.TrimSpace(fields.Get("maxDownloads")); text != "" {
		if e.MaxDownloads, err = strconv.ParseInt(text, 10, 64); err != nil || e.MaxDownloads < 0 {
			return badInput("maxDownloads is %.40q. Send a whole number, or 0 for no limit.", text)
		}
	}
	e.Note, err = parseText("note", fields.Get("note"), maxNoteBytes)
	return err
}

// applyFields sets what the fields of a form, or the metadata of an upload in pieces, say about a file.
func applyFields(e *store.Entry, fields url.Values) (err error) {
	if err := checkFields(e, fields); err != nil {
		return err
	}
	e.PassphraseHash, err = hashPassphrase(fields.Get("passphrase"))
	return err
}

// refuseInQuery keeps a file from going public because its protection was sent where it is not read.
func refuseInQuery(query url.Values) error {
	for _, name := range []string{"passphrase", "maxDownloads"} {
		if query.Has(name) {
			return badInput("%s cannot go in the address. Send it as a field of the form, or as tus metadata.", name)
		}
	}
	return nil
}
