package web

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"mime"
	"net/http"
	"net/url"

	"github.com/headroom/headroom/httpmem"
	"github.com/headroom/headroom/share/internal/store"
)

var formLimits = httpmem.UploadLimits{FileBytes: math.MaxInt64, Fields: 32, FieldBytes: 16 << 10}

// formOverhead is more than a form within formLimits can hold beside its file.
const formOverhead = 512 << 10

// An expiryRule says when a file that was sent with these options expires.
type expiryRule func(options url.Values) (expiry, error)

func (s *Server) uploadAsOwner(w http.ResponseWriter, r *http.Request) error {
	began := s.config.Now()
	entry, err := s.receive(r, store.Entry{}, func(options url.Values) (expiry, error) {
		expires, given, err := requestedExpiry(options, began)
		if !given {
			err = badInput("The expiry is missing. Add ?expiration= with an RFC 3339 time, or ?lifetime=7d, to the address.")
		}
		return expires, err
	})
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
	began := s.config.Now()
	entry, err := s.receive(r, store.Entry{GuestLinkID: link.ID}, func(options url.Values) (expiry, error) {
		return guestExpiry(link, options, began)
	})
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
func (s *Server) receive(r *http.Request, entry store.Entry, rule expiryRule) (store.Entry, error) {
	query, err := readQuery(r, expiryOptions...)
	if err := cmp.Or(err, checkHeaders(r.Header, false)); err != nil {
		return entry, err
	}
	var expires expiry
	read := func(fields url.Values, apply func(*store.Entry, url.Values) error) error {
		options, err := mergeOptions(query, fields)
		if err != nil {
			return err
		}
		if expires, err = rule(options); err != nil {
			return err
		}
		return apply(&entry, options)
	}
	if err := s.store.CheckRoom(r.Context(), r.ContentLength); err != nil {
		return entry, err
	}

	var staged *store.Staged
	fields, err := httpmem.ReadUpload(r, formLimits, func(file *httpmem.UploadFile) (err error) {
		if err := describe(&entry, file); err != nil {
			return err
		}
		if err := read(file.Fields, checkOptions); err != nil {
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
	if err := read(fields, applyOptions); err != nil {
		return entry, err
	}
	entry.Expires = expires.from(s.config.Now())
	return staged.Commit(r.Context(), entry)
}

// describe reads the file's name and type.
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
	return nil
}
