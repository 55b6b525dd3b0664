package httpmem

import (
	"bytes"
	"strings"
	"testing"
)

func TestADelimiterIsFoundAtEveryOffset(t *testing.T) {
	for _, boundary := range []string{"B", "----d74496d66958873e", strings.Repeat("ab", 128)} {
		d := newDelimiter(boundary)
		for _, filler := range []string{"x", "-", "\n--", "--" + strings.Repeat("x", 700)} {
			around := bytes.Repeat([]byte(filler), 2000/len(filler)+1)
			for at := range 1500 {
				block := bytes.Join([][]byte{around[:at], d.text, around[:at%3]}, nil)
				if got, want := d.index(block), bytes.Index(block, d.text); got != want {
					t.Fatalf("%q among %.9q: got %d, want %d", boundary, filler, got, want)
				}
			}
		}
	}
}
