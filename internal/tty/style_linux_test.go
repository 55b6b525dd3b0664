package tty

import (
	"io"
	"testing"

	"github.com/creack/pty"
)

func TestStyleFor(t *testing.T) {
	control, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no terminal can be opened:", err)
	}
	defer control.Close()
	defer terminal.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Cols: 72, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		w    io.Writer
		env  map[string]string
		want Style
	}{
		{terminal, nil, Style{Width: 72, Colour: true}},
		{terminal, map[string]string{"NO_COLOR": "1"}, Style{Width: 72}},
		{terminal, map[string]string{"TERM": "dumb"}, Style{Width: 72}},
		{io.Discard, nil, Style{}},
	} {
		if got := StyleFor(c.w, func(name string) string { return c.env[name] }); got != c.want {
			t.Errorf("%T with %v: got %+v, want %+v", c.w, c.env, got, c.want)
		}
	}
}
