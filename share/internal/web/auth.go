package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	sessionCookie   = "sharedSecret" // PicoShare's name; the value is random
	sessionLifetime = 30 * 24 * time.Hour
)

var (
	errNotLoggedIn = refusal{status: http.StatusUnauthorized, text: "Log in at /api/auth and send the cookie, or send a bearer token."}
	errWrongSecret = refusal{status: http.StatusUnauthorized, text: "That is not the shared secret."}
	errWrongToken  = refusal{status: http.StatusUnauthorized, text: "The bearer token is wrong."}
)

func (s *Server) logIn(w http.ResponseWriter, r *http.Request) error {
	var in struct {
		Secret string `json:"sharedSecretKey"`
	}
	if err := readJSON(r, &in); err != nil {
		return err
	}
	if in.Secret == "" {
		return badInput(`The secret is missing. Send {"sharedSecretKey": "..."}.`)
	}
	if err := s.guess(r, errWrongSecret, func() bool { return sameSecret(in.Secret, s.config.Secret) }); err != nil {
		return err
	}
	expires := s.config.Now().Add(sessionLifetime)
	value := rand.Text()
	if err := s.store.CreateSession(r.Context(), s.sessionToken(value), expires); err != nil {
		return err
	}
	s.setCookie(w, r, sessionCookie, value, "/", sessionLifetime)
	return nil
}

func (s *Server) logOut(w http.ResponseWriter, r *http.Request) error {
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		known, err := s.store.HasSession(r.Context(), s.sessionToken(cookie.Value))
		if known {
			err = s.store.DeleteSession(r.Context(), s.sessionToken(cookie.Value))
		}
		if err != nil {
			return err
		}
	}
	s.setCookie(w, r, sessionCookie, "", "/", -time.Second)
	return nil
}

// sessionToken depends on the secret, so that a new secret ends every login.
func (s *Server) sessionToken(cookie string) string {
	return s.sign("session", s.config.Secret, cookie)
}

func (s *Server) hasSession(r *http.Request) (bool, error) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return false, nil
	}
	return s.store.HasSession(r.Context(), s.sessionToken(cookie.Value))
}

// authenticate returns nil for the owner, and errNotLoggedIn for a request that does not claim to be.
func (s *Server) authenticate(r *http.Request) error {
	if known, err := s.hasSession(r); known || err != nil {
		return err
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return errNotLoggedIn
	}
	return s.guess(r, errWrongToken, func() bool {
		// A header cannot carry the blanks at either end of a secret.
		isSecret, isToken := sameSecret(token, strings.TrimSpace(s.config.Secret)), sameSecret(token, strings.TrimSpace(s.config.Token))
		return isSecret || isToken
	})
}

func (s *Server) guess(r *http.Request, wrong error, check func() bool) error {
	right, wait := s.logins.Try(r.Context(), s.clientKey(r), check)
	switch {
	case wait > 0:
		return tooManyGuesses(wait)
	case !right:
		s.config.Logger.Warn("a wrong secret or token was sent", "client", s.clientKey(r))
		return wrong
	}
	return nil
}

func (s *Server) ownerOnly(next handlerFunc) handlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := s.authenticate(r); err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			return err
		}
		return next(w, r)
	}
}

// sameSecret compares hashes, so that the time does not tell the length either.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func (s *Server) sign(parts ...string) string {
	mac := hmac.New(sha256.New, s.signingKey)
	fmt.Fprintf(mac, "%q", parts)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (s *Server) setCookie(w http.ResponseWriter, r *http.Request, name, value, path string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: s.config.BasePath + path, MaxAge: int(lifetime / time.Second),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: cameOverTLS(r),
	})
}
