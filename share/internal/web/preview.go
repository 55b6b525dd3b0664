package web

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/headroom/headroom/share/internal/store"
)

// What keeps a request that only looks at a link from using up its download limit.
const (
	// confirmation, in the query, asks for the file whoever the client is.
	confirmation = "download"

	// A file gives out this much in uncounted ranges, to all clients and for all time, and no more than its share.
	maxSample   = 4 << 10
	sampleShare = 16
	// maxProbe is the range with which clients test for ranges: bytes=0-0, or Safari's bytes=0-1.
	maxProbe = 2
)

var (
	// Most previewers say that they are a bot or a browser, or give their operator's address. The others are named.
	previewers = regexp.MustCompile(`(?i)^mozilla/|bot\b|preview|crawler|spider|embed|unfurl|https?://|` +
		`facebookexternalhit|meta-external|whatsapp|slack|discord|telegram|signal|skype|teams|viber|snapchat|mattermost|rocket\.?chat|` +
		`matrix|synapse|dendrite|conduit|conduwuit|continuwuity|tuwunel|mastodon|cardyb|iframely|` +
		`webkit|networkingextension|microsoft office|^google-safety`)
	// These scripts look like previewers, by their name or by what they accept.
	scripts = regexp.MustCompile(`PowerShell/|^Java/|^node-fetch|^got\b`)

	errUnconfirmed = refusal{status: http.StatusForbidden, text: "This file has a download limit, and this looks like a preview. Add ?download to the link."}
	errProbe       = refusal{status: http.StatusForbidden, text: "This file has a download limit, and answers no more probes. Ask for all of it."}
)

// onlyLooks reports whether a request may come from a preview, a link scanner or a browser's prefetch. Such a client gets
// a page and no byte of the file, so to pose as one gains nothing.
func onlyLooks(r *http.Request) bool {
	if r.URL.Query().Has(confirmation) || strings.HasPrefix(r.Header.Get("Authorization"), "Basic ") || scripts.MatchString(r.UserAgent()) {
		return false
	}
	return wantsPage(r) || previewers.MatchString(r.UserAgent())
}

// askToConfirm refuses a client that asked for no page: it may be a script, which would save the page as the file.
func (s *Server) askToConfirm(w http.ResponseWriter, r *http.Request, e store.Entry) error {
	if !wantsPage(r) {
		return errUnconfirmed
	}
	return s.render(w, http.StatusOK, view{Template: "confirm-download", Title: "Shared file", Data: e})
}

// takeSample reports whether a range of this length, of a file with a limit, goes out uncounted.
func (s *Server) takeSample(r *http.Request, e store.Entry, length int64) (bool, error) {
	allowance := min(maxSample, e.Size/sampleShare)
	if length >= e.Size || length > max(allowance, maxProbe) {
		return false, nil
	}
	switch err := s.store.ClaimSample(r.Context(), e.ID, length, allowance); {
	case !errors.Is(err, store.ErrSampleLimit):
		return err == nil, err
	case length <= maxProbe:
		return false, errProbe
	}
	return false, nil // a download in small ranges
}
