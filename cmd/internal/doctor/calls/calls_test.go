package calls

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestUserFrame(t *testing.T) {
	stack := evidence.Stack{
		{Function: "slices.Clone[go.shape.[]example.com/a.T]"},
		{Function: "encoding/json.Marshal"},
		{Function: "example.org/lib.Encode", File: "example.org/lib@v1.2.0/lib.go"},
		{Function: "github.com/klauspost/compress/zstd.NewWriter"},
		{Function: "app/store.(*DB).Save"},
		{Function: "main.main"},
	}
	if got := Name(User(stack)); got != "store.(*DB).Save" {
		t.Errorf("got %s", got)
	}
	if got := User(stack[:4]); got != nil {
		t.Errorf("got %v in a stack of libraries", got)
	}
}

func TestAUsersFolderMayBeNamedLikeTheStandardLibrarys(t *testing.T) {
	for function, file := range map[string]string{
		"github.com/acme/bot/internal/github.Download": "/src/internal/github/get.go",
		"bot/internal/log.Write":                       "/src/internal/log/write.go",
		"main.load":                                    "/src/internal/domain/main.go",
	} {
		if User(evidence.Stack{{Function: function, File: file}}) == nil {
			t.Errorf("%s in %s is taken for a library's", function, file)
		}
	}
}
