package web

import (
	"context"
	"fmt"
	"math"
	"mime"
	"net/http"

	"github.com/headroom/headroom/httpmem"
	"github.com/headroom/headroom/share/internal/store"
)

var formLimits = httpmem.UploadLimits{FileBytes: math.MaxInt64, Fields: 32, FieldBytes: 16 << 10}

// formOverhead is more than a form within formLimits can hold beside its file.
const formOverhead = 512 << 10

func (s *Server) uploadAsOwner(w http.ResponseWriter, r *http.Request) error {
	expires, given, err := requestedExpiry(r.URL.Query(), s.config.Now())
	if err != nil {
		return err
	}
	if !given {
		return badInput("The expiry is missing. Add ?expiration= with an RFC 3339 time, or ?lifetime=7d.")
	}
	entry, err := s.receive(r, store.Entry{}, expires)
	if err != nil {
		return err
	}
	return writeID(w, entry.ID)
}

func (s *Server) uploadAsGuest(w http.ResponseWriter, r *http.Request) error {
	link, err := s.activeGuestLink(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	if link.MaxFileBytes > 0 && r.ContentLength-formOverhead > link.MaxFileBytes {
		return store.ErrTooLarge
	}
	expires, err := guestExpiry(link, r.URL.Query(), s.config.Now())
	if err != nil {
		return err
	}
	entry, err := s.receive(r, store.Entry{GuestLinkID: link.ID}, expires)
	if err != nil {
		return err
	}
	if r.Header.Get("Accept") == "application/json" {
		return writeID(w, entry.ID)
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintf(w, "%s/-%s\r\n", s.origin(r), entry.ID)
	return nil
}

func (s *Server) activeGuestLink(ctx context.Context, id string) (store.GuestLink, error) {
	link, err := s.store.GuestLink(ctx, id)
	if err == nil && !link.Active(s.config.Now()) {
		err = store.ErrLinkInactive
	}
	return link, err
}

// receive streams a form's file into the store, and makes it visible once the fields that may follow it are known.
func (s *Server) receive(r *http.Request, entry store.Entry, expires expiry) (store.Entry, error) {
	if err := refuseInQuery(r.URL.Query()); err != nil {
		return entry, err
	}
	if err := s.store.CheckRoom(r.Context(), r.ContentLength); err != nil {
		return entry, err
	}

	var staged *store.Staged
	fields, err := httpmem.ReadUpload(r, formLimits, func(file *httpmem.UploadFile) (err error) {
		if err := describe(&entry, file); err != nil {
			return err
		}
		staged, err = s.store.Stage(r.Context(), file, entry.GuestLinkID)
		return err
	})
	if staged != nil {
		defer staged.Discard()
	}
	if err != nil {
		return entry, err
	}
	if staged == nil {
		return entry, badInput("The form has no file. Send one in the field named file, as curl -F file=@NAME does.")
	}
	if err := applyFields(&entry, fields); err != nil {
		return entry, err
	}
	entry.Expires = expires.from(s.config.Now())
	return staged.Commit(r.Context(), entry)
}

// describe refuses all that it can before the file's bytes are stored.
func describe(entry *store.Entry, file *httpmem.UploadFile) (err error) {
	if file.Field != "file" {
		return badInput("The file is in the field %.40q. Name that field file.", file.Field)
	}
	// file.Name is changed to suit a disk. We keep the name that was sent, or refuse it.
	_, params, _ := mime.ParseMediaType(file.Header.Get("Content-Disposition"))
	if entry.Name, err = parseName(params["filename"]); err != nil {
		return err
	}
	entry.ContentType = cleanType(file.Header.Get("Content-Type"))
	return checkFields(entry, file.Fields)
}
