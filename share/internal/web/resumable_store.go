package web

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	tusd "github.com/tus/tusd/v2/pkg/handler"

	"github.com/headroom/headroom/share/internal/store"
)

// tusStore is the store as tusd sees it.
type tusStore struct{ *Server }

// GetUpload lets a guest continue by the upload's address alone. The owner's uploads need the owner.
func (t tusStore) GetUpload(ctx context.Context, id string) (tusd.Upload, error) {
	upload, err := t.store.Upload(ctx, id)
	if err == nil && upload.Entry.GuestLinkID == "" {
		err = uploaderOf(ctx).notOwner
	}
	if err != nil {
		return nil, t.tusError(err)
	}
	opened := t.open(ctx, upload)
	if upload.Done {
		err = opened.FinishUpload(ctx) // the server may have been killed just before it
	}
	return opened, err
}

func (t tusStore) open(ctx context.Context, upload store.Upload) tusUpload {
	uploaderOf(ctx).header.Set(entryIDHeader, upload.Entry.ID)
	return tusUpload{t, upload}
}

func (tusStore) AsTerminatableUpload(upload tusd.Upload) tusd.TerminatableUpload {
	return upload.(tusUpload)
}

func (t tusStore) tusError(err error) error {
	if err == nil {
		return nil
	}
	answer := t.explain(err)
	if errors.Is(err, store.ErrTooLarge) {
		answer.status = http.StatusRequestEntityTooLarge // as the protocol has it
	}
	code := "ERR_" + strings.ToUpper(strings.ReplaceAll(http.StatusText(answer.status), " ", "_"))
	failure := tusd.NewError(code, answer.text, answer.status)
	failure.HTTPResponse.Body = answer.text + "\n"
	if answer.retryAfter > 0 {
		failure.HTTPResponse.Header["Retry-After"] = answer.retrySeconds()
	}
	return failure
}

type tusUpload struct {
	server tusStore
	upload store.Upload
}

func (u tusUpload) GetInfo(context.Context) (tusd.FileInfo, error) {
	return tusd.FileInfo{ID: u.upload.ID, Size: u.upload.Size, Offset: u.upload.Offset, MetaData: maps.Clone(u.upload.Metadata)}, nil
}

func (u tusUpload) WriteChunk(ctx context.Context, offset int64, piece io.Reader) (int64, error) {
	n, err := u.server.store.AppendUpload(ctx, u.upload.ID, offset, piece)
	return n, u.server.tusError(err)
}

// FinishUpload starts the file's lifetime. The store has made it visible already, with the last byte.
func (u tusUpload) FinishUpload(ctx context.Context) error {
	lifetime, err := time.ParseDuration(u.upload.Metadata["lifetime"])
	if err != nil {
		return nil // it expires at a given moment, or never
	}
	_, err = u.server.store.UpdateEntry(context.WithoutCancel(ctx), u.upload.Entry.ID, func(e *store.Entry) {
		if e.Expires.UnixMilli() == u.upload.Entry.Expires.UnixMilli() { // not settled, nor edited
			e.Expires = e.Uploaded.Add(lifetime)
		}
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil // deleted since
	}
	return u.server.tusError(err)
}

// GetReader is never called, since a file is downloaded by its link.
func (tusUpload) GetReader(context.Context) (io.ReadCloser, error) {
	return nil, tusd.ErrNotImplemented
}

func (u tusUpload) Terminate(ctx context.Context) error {
	return u.server.tusError(u.server.store.DeleteUpload(ctx, u.upload.ID))
}
