package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
	"github.com/headroom/headroom/share/internal/store"
)

// A refusal is an answer that names what is wrong and what the client can do.
type refusal struct {
	status     int
	text       string
	retryAfter time.Duration
}

func (r refusal) Error() string { return r.text }

func (r refusal) retrySeconds() string {
	return strconv.Itoa(int((r.retryAfter + time.Second - 1) / time.Second))
}

func badInput(format string, args ...any) error {
	return refusal{status: http.StatusBadRequest, text: fmt.Sprintf(format, args...)}
}

func tooManyGuesses(wait time.Duration) error {
	r := refusal{status: http.StatusTooManyRequests, retryAfter: wait}
	r.text = "Too many wrong attempts. Try again in " + r.retrySeconds() + " s."
	return r
}

// errFormLimits stands for httpmem's messages, whose remedies are a programmer's. PicoShare's scripts expect 400.
var errFormLimits = refusal{status: http.StatusBadRequest, text: fmt.Sprintf(
	"Nothing was stored. Send one file in each request, with at most %d other fields of %d KiB together.", formLimits.Fields, formLimits.FieldBytes>>10)}

var refusals = []struct {
	cause error
	refusal
}{
	{store.ErrNotFound, refusal{http.StatusNotFound, "Nothing is here. The link is mistyped, has expired or was deleted.", 0}},
	{store.ErrEmpty, refusal{http.StatusBadRequest, "The file is empty. Send one of at least a byte.", 0}},
	{store.ErrTooLarge, refusal{http.StatusBadRequest, "The file is larger than this guest link allows. Send a smaller one, or ask for another link.", 0}},
	{store.ErrLinkInactive, refusal{http.StatusUnauthorized, "This guest link is used up, expired or disabled. Ask for a new one.", 0}},
	{store.ErrDownloadLimit, refusal{http.StatusGone, "This file has reached its download limit. Ask its owner to raise it.", 0}},
	{store.ErrOffset, refusal{http.StatusConflict, "The piece does not start where the upload stopped. Ask for the offset with HEAD.", 0}},
	{store.ErrDiskFull, refusal{http.StatusInsufficientStorage, "The server's disk is full, or too full for this file. Its owner must delete files or enlarge it.", 0}},
	{store.ErrBacklog, refusal{http.StatusServiceUnavailable, "The server is waiting for its replication to catch up. Try again shortly.", 30 * time.Second}},
	{headroom.ErrNoRoom, refusal{http.StatusServiceUnavailable, "The server is short of memory. Try again shortly.", 2 * time.Second}},
	{os.ErrDeadlineExceeded, refusal{http.StatusRequestTimeout, "The request stood still for too long, and nothing was stored. Send it again.", 0}},
	{context.Canceled, refusal{http.StatusServiceUnavailable, "The request was cut off. Send it again.", 0}},
}

// explain turns any error into an answer, and logs those that are the server's own fault.
func (s *Server) explain(err error) refusal {
	answer, ok := knownRefusal(err)
	if !ok {
		answer = refusal{status: http.StatusInternalServerError, text: "The server failed. Its log has the cause."}
	}
	if answer.status >= 500 && !errors.Is(err, context.Canceled) {
		s.config.Logger.Error("a request failed", "status", answer.status, "error", err)
	}
	return answer
}

func knownRefusal(err error) (refusal, bool) {
	if answer, ok := errors.AsType[refusal](err); ok {
		return answer, true
	}
	for _, known := range refusals {
		if errors.Is(err, known.cause) {
			return known.refusal, true
		}
	}
	if fault, ok := errors.AsType[*httpmem.UploadError](err); ok {
		if fault.Status == http.StatusRequestEntityTooLarge {
			return errFormLimits, true
		}
		return refusal{status: http.StatusBadRequest, text: "Nothing was stored: " + fault.Error() + "."}, true
	}
	return refusal{}, false
}

// handle answers a failure with a page for a browser, and with plain text for a script.
func (s *Server) handle(h handlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := h(w, r)
		if err == nil {
			return
		}
		answer := s.explain(err)
		if answer.retryAfter > 0 {
			w.Header().Set("Retry-After", answer.retrySeconds())
		}
		if !wantsPage(r) || s.renderRefusal(w, answer) != nil {
			http.Error(w, answer.text, answer.status)
		}
	})
}

func wantsPage(r *http.Request) bool {
	return !strings.HasPrefix(r.URL.Path, "/api/") && strings.Contains(r.Header.Get("Accept"), "text/html")
}
