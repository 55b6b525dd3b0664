package store

import "crypto/rand"

// idAlphabet leaves out the characters that look like others.
const idAlphabet = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789"

const (
	entryIDLength     = 10
	guestLinkIDLength = 16
	uploadIDLength    = 32
)

func newID(length int) string {
	id := make([]byte, 0, length)
	var b [1]byte
	for len(id) < length {
		rand.Read(b[:])
		// Drawing again, unlike a remainder, favours no character.
		if i := int(b[0] & 63); i < len(idAlphabet) {
			id = append(id, idAlphabet[i])
		}
	}
	return string(id)
}
