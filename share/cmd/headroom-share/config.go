package main

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/headroom/headroom/cmd/cli"
	"github.com/headroom/headroom/share/internal/web"
)

const maxSecretBytes = 4096

func configFromEnvironment() (config web.Config, err error) {
	if config.Secret, err = secretFrom("PS_SHARED_SECRET"); err != nil {
		return config, err
	}
	if strings.TrimSpace(config.Secret) == "" {
		return config, usageErrorf("there is no secret to log in with: set PS_SHARED_SECRET, or name a file that holds one in PS_SHARED_SECRET_FILE")
	}
	if config.Token, err = secretFrom("HEADROOM_SHARE_TOKEN"); err != nil {
		return config, err
	}
	config.BehindProxy, err = behindProxy()
	config.Version = cli.Version()
	return config, err
}

// behindProxy guesses at no other word: to believe X-Forwarded-For without a proxy lets a client choose its address.
func behindProxy() (bool, error) {
	text := os.Getenv("PS_BEHIND_PROXY")
	on, ok := web.ParseSwitch(cmp.Or(strings.TrimSpace(text), "false"))
	if !ok {
		return false, usageErrorf("PS_BEHIND_PROXY is %q: set it to true or false", text)
	}
	return on, nil
}

// plainPath needs no escaping in a page, a cookie or a header, and cannot be taken for a file's link.
var plainPath = regexp.MustCompile(`^(/[\w~][\w.~-]*)*$`)

// basePath prefers --base-path to its variable, and returns a path such as /share, or nothing.
func basePath(flag string) (string, error) {
	text := cmp.Or(flag, os.Getenv("HEADROOM_SHARE_BASE_PATH"))
	path := strings.TrimSuffix("/"+strings.Trim(strings.TrimSpace(text), "/"), "/")
	if !plainPath.MatchString(path) {
		return "", usageErrorf("the base path is %q: give only a path of letters, digits, dots and dashes, such as /share", text)
	}
	return path, nil
}

// secretFrom prefers the file that NAME_FILE names to the variable NAME.
func secretFrom(name string) (string, error) {
	secret := strings.TrimRight(os.Getenv(name), "\r\n") // as from an env file with CRLF; no browser could send it
	if path := os.Getenv(name + "_FILE"); path != "" {
		var err error
		if secret, err = readSecret(path); err != nil {
			return "", usageErrorf("%s_FILE: %v", name, err)
		}
	}
	if len(secret) > maxSecretBytes {
		return "", usageErrorf("the secret for %s is over %d bytes: use a shorter one", name, maxSecretBytes)
	}
	return secret, nil
}

func readSecret(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 2*maxSecretBytes))
	if err != nil {
		return "", err
	}
	secret := strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
	switch {
	case secret == "":
		return "", fmt.Errorf("%s is empty: write the secret into it", path)
	case strings.ContainsRune(secret, 0) || !utf8.ValidString(secret):
		return "", fmt.Errorf("%s is not UTF-8 text, so nobody could type it: save it as UTF-8", path)
	}
	return secret, nil
}

// listenAddress prefers --listen to PORT.
func listenAddress(flag string) (string, error) {
	if flag == "" {
		port := cmp.Or(strings.TrimSpace(os.Getenv("PORT")), "4001")
		if !isPort(port) {
			return "", usageErrorf("PORT is %q: set it to a number up to 65535, or use --listen HOST:PORT", port)
		}
		return ":" + port, nil
	}
	if isPort(flag) {
		return ":" + flag, nil
	}
	if _, port, err := net.SplitHostPort(flag); err != nil || !isPort(port) {
		return "", usageErrorf("--listen is %q: give HOST:PORT, such as 127.0.0.1:4001, or :4001 for every interface", flag)
	}
	return flag, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}
