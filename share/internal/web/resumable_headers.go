package web

import (
	"net/http"
	"regexp"
	"strings"

	tusd "github.com/tus/tusd/v2/pkg/handler"
)

const metadataHeader = "Upload-Metadata"

// misjoined is a protection whose value tusd would take for a part of its name.
var misjoined = regexp.MustCompile(`^(?:passphrase|maxDownloads)[=:\t]`)

// prepareHeaders refuses what tusd would pass over in silence, which could make a file public without its protection.
func prepareHeaders(header http.Header) error {
	// Each part would become a file of its own, and a client sends the metadata only with the whole.
	if header.Get("Upload-Concat") != "" {
		return badInput("This server does not join uploads. Turn parallel uploads off, and send the pieces in order.")
	}
	metadata := strings.Join(header.Values(metadataHeader), ",") // tusd reads only the first line
	for i, pair := range strings.Split(metadata, ",") {
		if pair = strings.TrimSpace(pair); pair != "" && len(tusd.ParseMetadataHeader(pair)) == 0 || misjoined.MatchString(pair) {
			return badInput("Item %d of %s cannot be read. Send a name, one space, and the value in padded base64.", i+1, metadataHeader)
		}
	}
	header.Set(metadataHeader, metadata)
	return nil
}
