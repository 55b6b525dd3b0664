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
		w       io.Writer
		env     map[string]string
		want    Style
		escapes bool
	}{
		{terminal, nil, Style{Width: 72, Colour: true}, true},
		{terminal, map[string]string{"NO_COLOR": "1"}, Style{Width: 72}, true},
		{terminal, map[string]string{"TERM": "dumb"}, Style{Width: 72}, false},
		{io.Discard, nil, Style{}, false},
	} {
		getenv := func(name string) string { return c.env[name] }
		if got := TakesEscapes(c.w, getenv); got != c.escapes {
			t.Errorf("%T with %v takes escapes: %t", c.w, c.env, got)
		}
		if got := StyleFor(c.w, getenv); got != c.want {
			t.Errorf("%T with %v: got %+v, want %+v", c.w, c.env, got, c.want)
		}
	}
}
