package store

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"strconv"
	"strings"
)

// PBKDF2 rather than a memory-hard function: one Argon2 or scrypt hash would take most of the server's memory.
const (
	passphraseScheme = "pbkdf2-sha256"
	passphraseRounds = 600_000
)

// HashPassphrase returns a salted hash for [Entry.PassphraseHash]. It takes a tenth of a second or more of CPU.
func HashPassphrase(passphrase string) (string, error) {
	return hashPassphrase(passphrase, rand.Text(), passphraseRounds)
}

// CheckPassphrase reports, in constant time, whether hash was made from passphrase. It costs as much as hashing.
func CheckPassphrase(hash, passphrase string) bool {
	fields := strings.Split(hash, "$")
	if len(fields) != 4 {
		return false
	}
	rounds, err := strconv.Atoi(fields[1])
	if err != nil || rounds < 1 || rounds > 10*passphraseRounds {
		return false
	}
	again, err := hashPassphrase(passphrase, fields[2], rounds)
	return err == nil && subtle.ConstantTimeCompare([]byte(again), []byte(hash)) == 1
}

func hashPassphrase(passphrase, salt string, rounds int) (string, error) {
	key, err := pbkdf2.Key(sha256.New, passphrase, []byte(salt), rounds, sha256.Size)
	if err != nil {
		return "", fmt.Errorf("hashing the passphrase: %w", err)
	}
	return fmt.Sprintf("%s$%d$%s$%x", passphraseScheme, rounds, salt, key), nil
}
