package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	tusd "github.com/tus/tusd/v2/pkg/handler"

	"github.com/headroom/headroom/share/internal/store"
)

// tusStore is the store as tusd sees it.
type tusStore struct{ *Server }

func (t tusStore) NewUpload(ctx context.Context, info tusd.FileInfo) (tusd.Upload, error) {
	entry, err := t.entryFrom(ctx, info.MetaData)
	if err != nil {
		return nil, t.tusError(err)
	}
	if info.Size == 0 {
		return nil, t.tusError(store.ErrEmpty)
	}
	// HEAD sends this back. It gets what is checked and bounded, and never the passphrase or the private note.
	metadata := map[string]string{"filename": entry.Name}
	if entry.ContentType != "" {
		metadata["filetype"] = entry.ContentType
	}
	upload, err := t.store.CreateUpload(ctx, store.Upload{Entry: entry, Size: info.Size, Metadata: metadata})
	if err != nil {
		return nil, t.tusError(err)
	}
	return t.open(ctx, upload), nil
}

func (t tusStore) entryFrom(ctx context.Context, metadata tusd.MetaData) (entry store.Entry, err error) {
	fields := url.Values{}
	for name, value := range metadata {
		fields.Set(name, value)
	}
	if entry, err = t.ownerAndExpiry(ctx, fields); err != nil {
		return entry, err
	}
	// tus-js-client's examples use the first names, and Uppy the second.
	if entry.Name, err = parseName(cmp.Or(metadata["filename"], metadata["name"], "upload")); err != nil {
		return entry, err
	}
	entry.ContentType = cleanType(cmp.Or(metadata["filetype"], metadata["type"]))
	err = applyFields(&entry, fields)
	return entry, err
}

func (t tusStore) ownerAndExpiry(ctx context.Context, fields url.Values) (store.Entry, error) {
	who, now := uploaderOf(ctx), t.config.Now()
	if who.guestLinkID != "" {
		link, err := t.activeGuestLink(ctx, who.guestLinkID)
		if err != nil {
			return store.Entry{}, err
		}
		expires, err := guestExpiry(link, fields, now)
		return store.Entry{GuestLinkID: link.ID, Expires: expires}, err
	}
	if who.notOwner != nil {
		return store.Entry{}, who.notOwner
	}
	expires, given, err := requestedExpiry(fields, now)
	if given {
		return store.Entry{Expires: expires}, err
	}
	settings, err := t.store.Settings(ctx)
	return store.Entry{Expires: expiryAfter(now, defaultLifetime(settings))}, err
}

// GetUpload lets a guest continue by the upload's address alone. The owner's uploads need the owner.
func (t tusStore) GetUpload(ctx context.Context, id string) (tusd.Upload, error) {
	upload, err := t.store.Upload(ctx, id)
	if err == nil && upload.Entry.GuestLinkID == "" {
		err = uploaderOf(ctx).notOwner
	}
	if err != nil {
		return nil, t.tusError(err)
	}
	return t.open(ctx, upload), nil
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

// FinishUpload has nothing to do: the store finishes an upload in the transaction that takes its last byte.
func (tusUpload) FinishUpload(context.Context) error { return nil }

// GetReader is never called, since a file is downloaded by its link.
func (tusUpload) GetReader(context.Context) (io.ReadCloser, error) {
	return nil, tusd.ErrNotImplemented
}

func (u tusUpload) Terminate(ctx context.Context) error {
	return u.server.tusError(u.server.store.DeleteUpload(ctx, u.upload.ID))
}
