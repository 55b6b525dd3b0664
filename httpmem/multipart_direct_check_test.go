package httpmem

import "testing"

func TestThisGoTakesTheFastWay(t *testing.T) {
	if !directWorks() {
		t.Error("mime/multipart buffers in a new way, so uploads are right but slow: adapt directContent to it")
	}
}
