package httpmem

import "bytes"

// A delimiter is how every line that ends a part begins. It starts with LF, and a CR may come before it.
type delimiter struct {
	text []byte
	has  [256]bool
}

func newDelimiter(boundary string) delimiter {
	d := delimiter{text: []byte("\n--" + boundary)}
	for _, c := range d.text {
		d.has[c] = true
	}
	return d
}

// surelyContent returns how much of block comes before the first delimiter, or before an end that may begin one.
func (d *delimiter) surelyContent(block []byte) int {
	end := d.index(block)
	if end < 0 {
		end = max(0, len(block)-len(d.text))
		for !bytes.HasPrefix(d.text, block[end:]) {
			end++
		}
	}
	if end > 0 && block[end-1] == '\r' {
		end--
	}
	return end
}

// index is bytes.Index, which in compressed data stops at an LF every 256 bytes. This looks at pairs of bytes, so spaced
// that any delimiter covers one, and searches only from a pair that could be part of one.
func (d *delimiter) index(block []byte) int {
	const window = 512 // where most pairs could, as in text, this keeps it about as fast as bytes.Index
	stride := len(d.text) - 1
	for at := 0; at+1 < len(block); at += stride {
		if d.has[block[at]] && d.has[block[at+1]] {
			from := max(0, at-stride)
			if i := bytes.Index(block[from:min(len(block), at+window+len(d.text))], d.text); i >= 0 {
				return from + i
			}
			at += window
		}
	}
	return -1
}
