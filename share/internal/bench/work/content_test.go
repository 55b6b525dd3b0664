package work

import (
	"bytes"
	"io"
	"testing"
)

func TestTheCheckerFindsEveryDifference(t *testing.T) {
	file := File{Seed: 3, Size: period + 10}
	right, err := io.ReadAll(&fileReader{file: file})
	if err != nil || int64(len(right)) != file.Size {
		t.Fatalf("read %d bytes, %v", len(right), err)
	}
	flipped := bytes.Clone(right)
	flipped[len(flipped)-1]++
	for name, data := range map[string][]byte{"right": right, "flipped": flipped, "shifted": right[1:], "long": append(bytes.Clone(right), 0)} {
		if _, err := (&checker{file: file}).Write(data); (err == nil) != (name == "right") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
