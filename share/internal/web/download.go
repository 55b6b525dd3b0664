package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/headroom/headroom/share/internal/store"
	"github.com/headroom/headroom/share/internal/web/ration"
)

const (
	maxRanges         = 16
	maxUserAgentBytes = 500
	historyWait       = 2 * time.Second
)

// serveLink answers /-ID and /!ID, each with any /name after it.
func (s *Server) serveLink(w http.ResponseWriter, r *http.Request) error {
	id, _, _ := strings.Cut(r.URL.Path[len("/-"):], "/")
	file, err := s.store.OpenFile(r.Context(), id)
	if err != nil {
		return err
	}
	defer file.Close()
	entry := file.Entry

	if r.Method == http.MethodPost && entry.PassphraseHash != "" {
		return s.unlock(w, r, entry)
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		return refusal{status: http.StatusMethodNotAllowed, text: "A file's link takes GET and HEAD."}
	}
	owner, err := s.authorizeDownload(r, entry)
	if err != nil {
		return s.askToUnlock(w, r, entry, err)
	}
	key, book := ration.Key{File: entry.ID, Client: s.downloaderKey(r)}, &s.downloads
	limited := !owner && entry.MaxDownloads > 0
	if owner {
		key.Client += " owner"
	}
	if limited {
		book = &s.limited
		// wget and download managers ask for the name and the size before they resume.
		resuming := r.Header.Get("Range") != "" || r.Method == http.MethodHead
		if entry.Spent() && !book.MayContinue(key, s.config.Now(), resuming) {
			return store.ErrDownloadLimit
		}
		if r.Method == http.MethodGet && onlyLooks(r) {
			return s.askToConfirm(w, r, entry)
		}
	}

	out := &fileWriter{ResponseWriter: w, header: fileHeader(entry)}
	if r.Method == http.MethodGet {
		out.begin = func(start, length int64) (*ration.Response, error) {
			return book.Begin(key, s.config.Now(), entry.Size, start, length, func() (counted bool, err error) {
				if limited {
					if sample, err := s.takeSample(r, entry, length); sample || err != nil {
						return false, err
					}
				}
				return true, s.countDownload(r, entry, owner)
			})
		}
	}
	defer out.end()
	if strings.Count(r.Header.Get("Range"), ",") >= maxRanges {
		r.Header.Del("Range") // each would cost a read of a whole block
	}
	content := &watchedFile{File: file}
	http.ServeContent(out, r, "", entry.Uploaded, content)
	if err := content.failure.Load(); err != nil {
		// The length is sent, so the client sees that the body is short.
		s.explain(fmt.Errorf("reading the file %s: %w", entry.ID, *err))
	}
	return out.refused
}

// countDownload fails only for a file with a limit: a history that cannot be written must not stop the others.
func (s *Server) countDownload(r *http.Request, entry store.Entry, owner bool) error {
	agent := r.UserAgent()
	d := store.Download{ClientIP: s.clientIP(r), UserAgent: strings.ToValidUTF8(agent[:min(len(agent), maxUserAgentBytes)], "")}
	count := s.store.ClaimDownload
	if owner {
		count = s.store.RecordDownload
	}
	if !owner && entry.MaxDownloads > 0 {
		return count(r.Context(), entry.ID, d)
	}
	ctx, cancel := context.WithTimeout(r.Context(), historyWait)
	defer cancel()
	err := count(ctx, entry.ID, d)
	if err == nil || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDownloadLimit) {
		return err
	}
	s.explain(fmt.Errorf("adding to the history of %s: %w", entry.ID, err))
	return nil
}
