package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/bytesize"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func ExampleFromEnv() {
	c, problems := FromEnv(env{"HEADROOM_LIMIT": "80%", "HEADROOM": "maybe"}.get)
	fmt.Println(c.Mode, c.Limit, problems)
	// Output: observe 80% [HEADROOM: "maybe" is unknown; use on, off, observe or force]
}

func TestEveryVariableIsReadInAnySpelling(t *testing.T) {
	got, problems := FromEnv(env{ModeVariable: "Observe\r", LimitVariable: `"1 GiB"`, ReserveVariable: "10 %",
		TargetVariable: "0", WhenStuckVariable: " EXIT", LogVariable: "Warning"}.get)
	want := Config{Mode: Observe, Limit: bytesize.Size(bytesize.GiB), Reserve: bytesize.Amount{Set: true, Share: 0.1},
		Target: bytesize.Size(0), ExitWhenStuck: true, Log: LogWarn}
	if got != want || problems != nil {
		t.Errorf("got %+v, %v", got, problems)
	}
	if got, _ := FromEnv(env{ModeVariable: "false"}.get); got.Mode != Off {
		t.Errorf("YAML's spelling of off gives %s", got.Mode)
	}
}

func TestABadValueIsNamedAndChangesNothing(t *testing.T) {
	base := Default()
	base.Limit = bytesize.Size(100 * bytesize.MiB)
	for name, values := range map[string][]string{
		LimitVariable: {"512", "0", "0%", "150%", "1,024MiB"}, ReserveVariable: {"90%", "60MiB", "some", "10", "0.1", "'10'", "2048"},
		TargetVariable: {"-1", "50", "0,5"}, WhenStuckVariable: {"panic"}, LogVariable: {"loud"},
	} {
		for _, value := range values {
			got, problems := base.WithEnv(env{name: value}.get)
			if got != base || len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), name+": ") {
				t.Errorf("%s=%s: got %+v, %v", name, value, got, problems)
			}
		}
	}
}

func TestUsersMemoryLimit(t *testing.T) {
	for _, c := range []struct{ limit, marker, want string }{{"", "", ""}, {"5", "", "5"}, {"5", "5", ""}, {"6", "5", "6"}, {"", "5", ""}} {
		if got := UsersMemoryLimit(env{"GOMEMLIMIT": c.limit, MarkerVariable: c.marker}.get); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func FuzzFromEnv(f *testing.F) {
	for _, seed := range []string{"off", "exit", "512m", "5%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		c, _ := FromEnv(func(string) string { return value })
		if c.Mode == "" || c.Limit.Set && c.Limit.Share == 0 && c.Limit.Bytes < MinLimit || c.Reserve.Share > 0.5 {
			t.Errorf("%q gives %+v", value, c)
		}
	})
}

func TestWithinDropsWhatTheLimitFoundMakesAbsurd(t *testing.T) {
	for name, value := range map[string]string{LimitVariable: "0.001%", ReserveVariable: "200MiB"} {
		c, _ := FromEnv(env{name: value}.get)
		if got, problems := c.Within(256 * bytesize.MiB); got != Default() || len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), name) {
			t.Errorf("%s=%s in 256 MiB: got %+v, %v", name, value, got, problems)
		}
		if got, problems := c.Within(bytesize.TiB); got != c || problems != nil {
			t.Errorf("%s=%s in 1 TiB: got %+v, %v", name, value, got, problems)
		}
	}
}
