package store

import (
	"context"
	"crypto/sha256"
	"time"
)

// Settings returns the owner's preferences.
func (s *Store) Settings(ctx context.Context) (v Settings, err error) {
	err = s.readers.QueryRowContext(ctx, "SELECT expiration_days, never_expire FROM settings").
		Scan(&v.DefaultExpirationDays, &v.DefaultNeverExpire)
	return v, err
}

const setSettings = "UPDATE settings SET expiration_days = ?, never_expire = ?, chosen = 1"

// SetSettings replaces them.
func (s *Store) SetSettings(ctx context.Context, v Settings) error {
	return s.writer.exec(ctx, setSettings, v.DefaultExpirationDays, v.DefaultNeverExpire)
}

// AdoptSettings is SetSettings unless they have been set before.
func (s *Store) AdoptSettings(ctx context.Context, v Settings) error {
	return s.writer.exec(ctx, setSettings+" WHERE NOT chosen", v.DefaultExpirationDays, v.DefaultNeverExpire)
}

// SigningKey returns 32 random bytes that were made with the database, for signing cookies.
func (s *Store) SigningKey(ctx context.Context) (key []byte, err error) {
	err = s.readers.QueryRowContext(ctx, "SELECT signing_key FROM settings").Scan(&key)
	return key, err
}

// CreateSession remembers a login until it expires. Only the token's SHA-256 is stored.
func (s *Store) CreateSession(ctx context.Context, token string, expires time.Time) error {
	return s.writer.exec(ctx, "INSERT OR REPLACE INTO sessions VALUES (?, ?)", tokenHash(token), expires.UnixMilli())
}

// HasSession reports whether the token belongs to a login that has not expired.
func (s *Store) HasSession(ctx context.Context, token string) (found bool, err error) {
	err = s.readers.QueryRowContext(ctx, "SELECT count(*) FROM sessions WHERE token_hash = ? AND expires > ?", tokenHash(token), s.now()).
		Scan(&found)
	return found, err
}

// DeleteSession logs out.
func (s *Store) DeleteSession(ctx context.Context, token string) error {
	return s.writer.exec(ctx, "DELETE FROM sessions WHERE token_hash = ?", tokenHash(token))
}

func tokenHash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
