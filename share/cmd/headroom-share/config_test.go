package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSecretFileWinsHoweverItWasSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	t.Setenv("PS_SHARED_SECRET", "loses")
	t.Setenv("PS_SHARED_SECRET_FILE", path)
	for content, want := range map[string]string{
		"clé ": "clé ", "clé\n\n": "clé", "\uFEFFclé\r\n": "clé", "\xff\xfec\x00": "", "cl\xe9": "", " \n": "",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if config, err := configFromEnvironment(); (err != nil) != (want == "") || err == nil && config.Secret != want {
			t.Errorf("%q gave %q, %v; want %q", content, config.Secret, err, want)
		}
	}
}

func TestListenAddress(t *testing.T) {
	for _, c := range []struct{ flag, port, want string }{
		{"", "", ":4001"}, {"", "80\r", ":80"}, {"81", "80", ":81"}, {"[::1]:82", "nonsense", "[::1]:82"}, {"", "65536", ""},
	} {
		t.Setenv("PORT", c.port)
		if got, err := listenAddress(c.flag); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}

func TestBehindProxy(t *testing.T) {
	for text, want := range map[string]string{
		"": "false", "false": "false", "0": "false", " No\r": "false", "OFF": "false", "1": "true", "True": "true", "yes": "true", "disabled": "error",
	} {
		t.Setenv("PS_BEHIND_PROXY", text)
		if on, err := behindProxy(); (err != nil) != (want == "error") || on != (want == "true") {
			t.Errorf("%q gave %v, %v", text, on, err)
		}
	}
}

func TestBasePath(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "/": "", "share": "/share", "/a/b-1.2/\r": "/a/b-1.2", "/a b": "error", "/../a": "error", "https://host/a": "error", "/-a": "error",
	} {
		t.Setenv("HEADROOM_SHARE_BASE_PATH", text)
		if got, err := basePath(""); (err != nil) != (want == "error") || err == nil && got != want {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestWrongCallExitsTwo(t *testing.T) {
	t.Setenv("PS_SHARED_SECRET", "")
	t.Setenv("PS_SHARED_SECRET_FILE", "")
	for _, args := range [][]string{{"serve"}, {"--unknown"}} {
		if status := execute(args); status != 2 {
			t.Errorf("%q exits %d", args, status)
		}
	}
}

func TestASecretFromAnEnvFileWithCRLFCanBeTyped(t *testing.T) {
	t.Setenv("PS_SHARED_SECRET", "a phrase\r")
	t.Setenv("PS_SHARED_SECRET_FILE", "")
	if config, err := configFromEnvironment(); err != nil || config.Secret != "a phrase" {
		t.Errorf("%q, %v", config.Secret, err)
	}
}
