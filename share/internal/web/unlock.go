package web

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

const (
	unlockCookie   = "unlocked"
	unlockLifetime = 12 * time.Hour
)

var (
	errLocked          = refusal{status: http.StatusUnauthorized, text: "This file needs its passphrase. Send it as the password: curl -u :PASSPHRASE URL."}
	errWrongPassphrase = refusal{status: http.StatusUnauthorized, text: "That is not the passphrase."}
	errPrivate         = refusal{status: http.StatusUnauthorized, text: "Only its owner can download this file. Log in, or ask the owner to share it."}
)

// authorizeDownload lets the owner past every protection.
func (s *Server) authorizeDownload(r *http.Request, e store.Entry) (owner bool, err error) {
	switch {
	case s.authenticate(r) == nil:
		return true, nil
	case e.OwnerOnly:
		return false, errPrivate
	case e.PassphraseHash == "" || s.hasUnlocked(r, e):
		return false, nil
	}
	if _, passphrase, ok := r.BasicAuth(); ok {
		return false, s.checkPassphrase(r, e, passphrase)
	}
	return false, errLocked
}

func (s *Server) checkPassphrase(r *http.Request, e store.Entry, passphrase string) error {
	right, wait := s.unlocks.Try(r.Context(), s.clientKey(r), func() bool { return store.CheckPassphrase(e.PassphraseHash, passphrase) })
	switch {
	case wait > 0:
		return tooManyGuesses(wait)
	case !right:
		return errWrongPassphrase
	}
	return nil
}

// unlock takes the passphrase from the page's form, and sends the browser on to the file.
func (s *Server) unlock(w http.ResponseWriter, r *http.Request, e store.Entry) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxJSONBytes)
	if err := r.ParseForm(); err != nil {
		return badInput("The form cannot be read. Send one short field, passphrase, URL-encoded.")
	}
	if err := s.checkPassphrase(r, e, r.PostForm.Get("passphrase")); err != nil {
		return s.askToUnlock(w, r, e, err)
	}
	until := strconv.FormatInt(s.config.Now().Add(unlockLifetime).Unix(), 10)
	s.setCookie(w, r, unlockCookie, until+"."+s.signUnlock(e, until), "/-"+e.ID, unlockLifetime)
	link := "/-" + e.ID
	if e.MaxDownloads > 0 {
		link += "?" + confirmation
	}
	s.redirect(w, r, link)
	return nil
}

// signUnlock covers the hash, so that a new passphrase locks everyone out again.
func (s *Server) signUnlock(e store.Entry, until string) string {
	return s.sign("unlock", e.ID, e.PassphraseHash, until)
}

func (s *Server) hasUnlocked(r *http.Request, e store.Entry) bool {
	cookie, err := r.Cookie(unlockCookie)
	if err != nil {
		return false
	}
	until, signature, _ := strings.Cut(cookie.Value, ".")
	seconds, err := strconv.ParseInt(until, 10, 64)
	return err == nil && s.config.Now().Unix() < seconds && sameSecret(signature, s.signUnlock(e, until))
}

// askToUnlock shows a browser the form, which tells nothing of the file, and leaves other refusals to the caller.
func (s *Server) askToUnlock(w http.ResponseWriter, r *http.Request, e store.Entry, why error) error {
	if errors.Is(why, errPrivate) {
		return why
	}
	if !wantsPage(r) {
		w.Header().Set("WWW-Authenticate", `Basic realm="passphrase", charset="UTF-8"`)
		return why
	}
	answer := s.explain(why)
	data := struct{ ID, Problem string }{ID: e.ID}
	if answer != errLocked {
		data.Problem = answer.text
	}
	return s.render(w, answer.status, view{Template: "unlock", Title: "Protected file", Data: data})
}
