package work

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"testing"
)

func TestCheckNoticesAnyChangedByteAndAnotherOwner(t *testing.T) {
	for _, size := range []int{1, period, 3*period + 1} {
		b := make([]byte, size)
		fill(b, 7)
		if check(b, 7) != nil || check(b, 8) == nil {
			t.Errorf("%d bytes: the owner is not told apart", size)
		}
		for i := range b {
			if b[i]++; check(b, 7) == nil {
				t.Errorf("%d bytes: a change at %d passed", size, i)
			}
			b[i]--
		}
	}
}

func TestTheRemoteNoticesDamage(t *testing.T) {
	d, r := disk(logLines(4*blockSize)), make(remote, 1)
	r <- make([]byte, blockSize)
	for _, size := range []int{1, blockSize, 2*blockSize + 1} {
		content := make([]byte, size)
		d.read(content, 3)
		packed := pack(make([]byte, packedSize(size)), content)
		if err := r.verify(packed, d, 3, size); err != nil {
			t.Error(err)
		}
		if r.verify(packed[:len(packed)-1], d, 3, size) == nil || r.verify(packed, d, 4, size) == nil {
			t.Errorf("%d bytes: a short or a wrong file passed", size)
		}
	}
}

func TestAPlainResponseFailsAPeerThatCompresses(t *testing.T) {
	c := &Client{Job: Job{Peer: compressing}}
	if _, err := c.unpacked(&http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, new(gzip.Reader)); err == nil {
		t.Error("it passed")
	}
}

func TestAChangedResponseFails(t *testing.T) {
	o := openResponses{size: 1000, piece: 100}
	whole := logLines(o.size)
	for name, body := range map[string][]byte{"short": whole[:999], "long": logLines(1001), "changed": bytes.ToUpper(whole)} {
		if o.verify([]io.Reader{bytes.NewReader(body)}) == nil {
			t.Errorf("a %s one passed", name)
		}
	}
}
