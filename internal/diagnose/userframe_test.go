package diagnose

import (
	"testing"

	"github.com/headroom/headroom/internal/evidence"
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
	if got := frameName(userFrame(stack)); got != "store.(*DB).Save" {
		t.Errorf("got %s", got)
	}
	if got := userFrame(stack[:4]); got != nil {
		t.Errorf("got %v in a stack of libraries", got)
	}
}
