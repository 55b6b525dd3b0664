package httpmem

import (
	"io"
	"math"
	"mime/multipart"
	"strings"
	"sync"
)

// directWorks tries directContent at first use. It rests on how mime/multipart buffers, which Go does not promise, and a
// program may be built with a later Go than our tests have seen. If a file comes out wrong, uploads go the slow way.
var directWorks = sync.OnceValue(func() bool {
	const boundary = "a-boundary-of-some-length"
	const delimiter = "\r\n--" + boundary
	for cut := range len(delimiter) + 2 {
		for _, size := range []int{1, 300, 5000} {
			var want strings.Builder
			arrivals := []io.Reader{strings.NewReader(delimiter + "\r\nA: b\r\n\r\n")}
			for i, piece := range []string{"", "", (delimiter + "-")[:cut], "", "", ""} {
				piece = strings.Repeat(string(rune('0'+i)), size) + piece
				arrivals = append(arrivals, strings.NewReader(piece))
				want.WriteString(piece)
			}
			source := io.MultiReader(append(arrivals, strings.NewReader(delimiter+"--\r\n"))...)
			if got, err := readDirectly(source, boundary); err != nil || got != want.String() {
				return false
			}
		}
	}
	return true
})

func readDirectly(source io.Reader, boundary string) (string, error) {
	body := newUploadBody(source, boundary, UploadLimits{TotalBytes: math.MaxInt64})
	body.enterContent()
	part, err := multipart.NewReader(body, boundary).NextRawPart()
	if err != nil {
		return "", err
	}
	var content strings.Builder
	_, err = io.CopyBuffer(&content, &directContent{part: part, body: body}, make([]byte, leastDirect))
	return content.String(), err
}
