package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestAProgramThatAsksForACertificateIsRead(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, "go_goroutines 9\ngo_memstats_sys_bytes 2e+07\ngo_memstats_heap_alloc_bytes 4e+06\ngo_memstats_heap_released_bytes 0\ngo_memstats_next_gc_bytes 8e+06\n")
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)

	for flags, command := range map[string]func() *cobra.Command{"--interval=10ms": newDoctorCommand, "--count=1": newWatchCommand} {
		for _, client := range [][]string{nil, {"--cert-file", certFile, "--key-file", keyFile}} {
			var out strings.Builder
			cmd := command()
			cmd.SetOut(&out)
			cmd.SetErr(&out)
			cmd.SetArgs(append(client, flags, "--ca-file", certFile, server.URL+"/metrics"))
			if err := cmd.ExecuteContext(t.Context()); (err == nil) != (client != nil) {
				t.Errorf("%s with %q: %v\n%s", cmd.Name(), client, err, &out)
			}
		}
	}
}
