package web

import (
	"net/http"
	"strings"

	tusd "github.com/tus/tusd/v2/pkg/handler"
)

const metadataHeader = "Upload-Metadata"

// prepareHeaders refuses what tusd would pass over in silence, which could make a file public without its protection.
func prepareHeaders(r *http.Request, creating bool) error {
	header := r.Header
	if creating && r.ContentLength > 0 && header.Get("Content-Type") != "application/offset+octet-stream" {
		return badInput("The body would be ignored. Send options in %s, and content as application/offset+octet-stream.", metadataHeader)
	}
	if err := checkHeaders(header, creating); err != nil {
		return err
	}
	// Each part would become a file of its own, and a client sends the metadata only with the whole.
	if header.Get("Upload-Concat") != "" {
		return badInput("This server does not join uploads. Turn parallel uploads off, and send the pieces in order.")
	}
	metadata := strings.Join(header.Values(metadataHeader), ",") // tusd reads only the first line
	seen := map[string]bool{}
	for i, pair := range strings.Split(metadata, ",") {
		if pair = strings.TrimSpace(pair); pair == "" {
			continue
		}
		// A name with one of these has its value joined to it, which the answer must not repeat.
		name, _, _ := strings.Cut(pair, " ")
		if len(tusd.ParseMetadataHeader(pair)) == 0 || strings.ContainsAny(name, "=:\t") {
			return badInput("Item %d of %s cannot be read. Send a name, one space, and the value in padded base64.", i+1, metadataHeader)
		}
		if seen[name] {
			return badInput("%.40q is in %s twice. Send it once.", name, metadataHeader)
		}
		seen[name] = true
	}
	header.Set(metadataHeader, metadata)
	return nil
}
