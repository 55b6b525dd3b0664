package web

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	tusd "github.com/tus/tusd/v2/pkg/handler"
	"golang.org/x/exp/slog"
)

const (
	resumablePath = "/api/uploads/"
	entryIDHeader = "Entry-Id"
)

func isResumablePath(path string) bool {
	return strings.HasPrefix(path, "/api/") && strings.Contains(path, "/uploads")
}

// An uploader is who sent a tus request. The data store decides by it, whichever method tusd takes the request for.
type uploader struct {
	notOwner    error  // nil for the owner
	guestLinkID string // from the address that creates a guest's upload
	query       url.Values
	header      http.Header
}

type uploaderKey struct{}

func uploaderOf(ctx context.Context) uploader { return ctx.Value(uploaderKey{}).(uploader) }

// admitUploader comes before tusd, which interrupts an upload's running request before it asks the data store.
func (s *Server) admitUploader(r *http.Request, who uploader) error {
	if who.notOwner == nil || who.guestLinkID != "" || r.Method == http.MethodOptions {
		return nil
	}
	if id := r.PathValue("upload"); id != "" {
		upload, err := s.store.Upload(r.Context(), id)
		if err != nil || upload.Entry.GuestLinkID != "" {
			return err
		}
	}
	return who.notOwner
}

func (s *Server) routeResumable(mux *http.ServeMux) error {
	composer := tusd.NewStoreComposer()
	composer.UseCore(tusStore{s})
	composer.UseTerminater(tusStore{s})
	composer.UseLocker(&uploadLocks{held: map[string]*uploadLock{}})
	protocol, err := tusd.NewHandler(tusd.Config{
		StoreComposer:           composer,
		BasePath:                s.config.BasePath + resumablePath,
		DisableDownload:         true,
		Cors:                    &tusd.CorsConfig{Disable: true},
		RespectForwardedHeaders: true,
		NetworkTimeout:          s.config.Idle,
		// tusd keeps a goroutine for this long after every request, even a stranger's OPTIONS. Its default is 10 s.
		GracefulRequestCompletionTimeout: time.Second,
		// Its lines would hold the uploads' secret addresses. The data store logs what fails.
		Logger: slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{Level: slog.LevelError + 1})),
	})
	if err != nil {
		return err
	}
	handler := s.handle(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Tus-Resumable", "1.0.0") // the protocol wants it on refusals too
		var inQuery []string
		if r.PathValue("upload") == "" {
			inQuery = expiryOptions
		}
		query, err := readQuery(r, inQuery...)
		if err != nil {
			return err
		}
		who := uploader{notOwner: s.authenticate(r), guestLinkID: r.PathValue("link"), query: query, header: w.Header()}
		if err := s.admitUploader(r, who); err != nil {
			return err
		}
		inner := r.Clone(context.WithValue(r.Context(), uploaderKey{}, who))
		inner.URL.Path = r.PathValue("upload")
		if err := prepareHeaders(inner, r.PathValue("upload") == ""); err != nil {
			return err
		}
		// tusd writes the Location from these, which must agree with our other links.
		inner.Header.Del("Forwarded")
		inner.Header.Del("X-Forwarded-Host")
		inner.Header.Set("X-Forwarded-Proto", s.scheme(r))
		protocol.ServeHTTP(w, inner)
		return nil
	})
	for _, pattern := range []string{
		"/api/uploads", resumablePath + "{$}", resumablePath + "{upload}", "/api/guest/{link}/uploads", "/api/guest/{link}/uploads/{$}",
	} {
		mux.Handle(pattern, s.admitted(handler))
	}
	return nil
}
