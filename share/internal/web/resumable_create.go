package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	tusd "github.com/tus/tusd/v2/pkg/handler"

	"github.com/headroom/headroom/share/internal/store"
)

const (
	// longestUpload is added to a lifetime until the upload is complete, so that the file does not expire on its way.
	longestUpload = 7 * day
	// spareUploads is how many more uploads a guest may leave unfinished than the link has slots.
	spareUploads = 8
)

var errTooManyUnfinished = refusal{
	status: http.StatusForbidden, text: "This guest link has too many unfinished uploads. Finish or cancel one, or ask for a new link.",
}

func (t tusStore) NewUpload(ctx context.Context, info tusd.FileInfo) (tusd.Upload, error) {
	upload, err := t.describeUpload(ctx, info)
	if err == nil {
		upload, err = t.create(ctx, upload)
	}
	if err != nil {
		return nil, t.tusError(err)
	}
	return t.open(ctx, upload), nil
}

// create keeps a link that allows few files from filling the disk with unfinished ones, and starts none that cannot end.
func (t tusStore) create(ctx context.Context, upload store.Upload) (store.Upload, error) {
	if id := upload.Entry.GuestLinkID; id != "" {
		t.guestCreation.Lock()
		defer t.guestCreation.Unlock()
		link, linkErr := t.store.GuestLink(ctx, id)
		pending, err := t.store.PendingUploads(ctx, id)
		if err := cmp.Or(linkErr, err); err != nil {
			return upload, err
		}
		if link.MaxFileBytes > 0 && upload.Size > link.MaxFileBytes {
			return upload, store.ErrTooLarge
		}
		if link.MaxUploads > 0 && pending-spareUploads >= link.MaxUploads-link.Uploads {
			return upload, errTooManyUnfinished
		}
	}
	if err := t.store.CheckRoom(ctx, upload.Size); err != nil {
		return upload, err
	}
	return t.store.CreateUpload(ctx, upload)
}

func (t tusStore) describeUpload(ctx context.Context, info tusd.FileInfo) (upload store.Upload, err error) {
	sent := url.Values{}
	for name, value := range info.MetaData {
		sent.Set(name, value)
	}
	fields, err := mergeOptions(uploaderOf(ctx).query, sent)
	if err != nil {
		return upload, err
	}
	expires, err := t.allowedExpiry(ctx, fields)
	if err != nil {
		return upload, err
	}
	entry := store.Entry{GuestLinkID: uploaderOf(ctx).guestLinkID}
	// tus-js-client's examples use the first names, and Uppy the second.
	if entry.Name, err = parseName(cmp.Or(fields.Get("filename"), fields.Get("name"), "upload")); err != nil {
		return upload, err
	}
	entry.ContentType = cleanType(cmp.Or(fields.Get("filetype"), fields.Get("type"), fields.Get("contentType"), fields.Get("mimeType")))
	if err := applyOptions(&entry, fields); err != nil {
		return upload, err
	}
	// HEAD sends this back. It gets what is checked and bounded, and never the passphrase or the private note.
	metadata := map[string]string{"filename": entry.Name}
	if expires.lifetime != 0 {
		metadata["lifetime"] = expires.lifetime.String()
		expires.lifetime += longestUpload
	}
	entry.Expires = expires.from(t.config.Now())
	return store.Upload{Entry: entry, Size: info.Size, Metadata: metadata}, nil
}

// allowedExpiry also fails for someone who may not start an upload.
func (t tusStore) allowedExpiry(ctx context.Context, fields url.Values) (expiry, error) {
	who, now := uploaderOf(ctx), t.config.Now()
	if who.guestLinkID != "" {
		link, err := t.activeGuestLink(ctx, who.guestLinkID)
		if err != nil {
			return expiry{}, err
		}
		return guestExpiry(link, fields, now)
	}
	if who.notOwner != nil {
		return expiry{}, who.notOwner
	}
	if expires, given, err := requestedExpiry(fields, now); given {
		return expires, err
	}
	settings, err := t.store.Settings(ctx)
	return expiry{lifetime: defaultLifetime(settings)}, err
}
