package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	tusd "github.com/tus/tusd/v2/pkg/handler"

	"github.com/headroom/headroom/share/internal/store"
)

// An upload's options come from its query, its form or its tus metadata. A name that is not known is refused, since it
// may ask for a protection, without which the file would be public.
var (
	expiryOptions = []string{"expiration", "lifetime"}
	ownerOptions  = []string{"note", "passphrase", "maxDownloads", "ownerOnly"}
	// descriptions are what tus clients and upload widgets say of a file by themselves.
	descriptions = []string{"filename", "name", "filetype", "type", "contentType", "mimeType", "size", "filesize",
		"relativePath", "lastModified", "submit"}
	knownOptions = slices.Concat(expiryOptions, ownerOptions, descriptions)
)

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// optionName returns our spelling of a name such as Passphrase or max_downloads, or nothing if it is not known.
func optionName(sent string) string {
	sent = withoutSeparators.Replace(sent)
	if i := slices.IndexFunc(knownOptions, func(name string) bool { return strings.EqualFold(name, sent) }); i >= 0 {
		return knownOptions[i]
	}
	return ""
}

// checkHeaders refuses an option in a header, such as Max-Downloads, and in tus metadata where that is not read.
func checkHeaders(header http.Header, readsMetadata bool) error {
	for name := range header {
		if option := optionName(strings.TrimPrefix(name, "X-")); option != "" && !slices.Contains(descriptions, option) {
			return badInput("%s cannot be a header. Send it in the form, the JSON or the tus metadata.", name)
		}
	}
	if readsMetadata {
		return nil
	}
	for name := range tusd.ParseMetadataHeader(strings.Join(header.Values(metadataHeader), ",")) {
		if !slices.Contains(descriptions, optionName(name)) {
			return badInput("%.40q is in %s, which only the start of a tus upload may have. Send it there, or in the form.", name, metadataHeader)
		}
	}
	return nil
}

// readQuery refuses all but the allowed options, and a query of which [url.URL.Query] would drop a part.
func readQuery(r *http.Request, allowed ...string) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, badInput("The query cannot be read. Join its parts with &, and percent-encode their values.")
	}
	for _, sent := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(allowed, optionName(sent)) {
			return nil, badInput("%.40q cannot go in the address. Leave it out, or send it in the form, the JSON or the tus metadata.", sent)
		}
	}
	return query, nil
}

// mergeOptions returns one value for each option that was sent, under our spelling of its name.
func mergeOptions(sources ...url.Values) (url.Values, error) {
	options := url.Values{}
	for _, source := range sources {
		for _, sent := range slices.Sorted(maps.Keys(source)) {
			name := optionName(sent)
			if name == "" {
				return nil, badInput("The field %.40q is not known, so nothing was stored. Leave it out, or use one of %s.",
					sent, strings.Join(slices.Concat(ownerOptions, expiryOptions), ", "))
			}
			for _, value := range source[sent] {
				if before := options.Get(name); before == "" {
					options.Set(name, value)
				} else if value != "" && value != before {
					return nil, badInput("%s is given twice, with different values. Send one.", name)
				}
			}
		}
	}
	return options, nil
}

// checkOptions is the cheap part of applyOptions, for use before the file's bytes arrive.
func checkOptions(e *store.Entry, options url.Values) (err error) {
	for _, name := range ownerOptions {
		if e.GuestLinkID != "" && options.Get(name) != "" {
			return badInput("A guest's upload cannot have a %s field. Send only the file.", name)
		}
	}
	if text := strings.TrimSpace(options.Get("maxDownloads")); text != "" {
		if e.MaxDownloads, err = strconv.ParseInt(text, 10, 64); err != nil || e.MaxDownloads < 0 {
			return badInput("maxDownloads is %.40q. Send a whole number, or 0 for no limit.", text)
		}
	}
	if options.Has("ownerOnly") {
		var ok bool
		if e.OwnerOnly, ok = ParseSwitch(options.Get("ownerOnly")); !ok {
			return badInput("ownerOnly is %.40q. Send true or false.", options.Get("ownerOnly"))
		}
	}
	e.Note, err = parseText("note", options.Get("note"), maxNoteBytes)
	return err
}

// applyOptions sets all that the options say about a file but its expiry.
func applyOptions(e *store.Entry, options url.Values) (err error) {
	if err := checkOptions(e, options); err != nil {
		return err
	}
	e.PassphraseHash, err = hashPassphrase(options.Get("passphrase"))
	return err
}

// ParseSwitch reads the usual words for on and off.
func ParseSwitch(text string) (on, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "1", "t", "true", "y", "yes", "on":
		return true, true
	case "0", "f", "false", "n", "no", "off":
		return false, true
	}
	return false, false
}
