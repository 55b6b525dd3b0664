package main

import (
	"context"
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
	"slices"
	"strings"
	"testing"
	"time"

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

	trust, client := []string{"--ca-file", certFile}, []string{"--cert-file", certFile, "--key-file", keyFile}
	run := func(cmd *cobra.Command, flags ...[]string) (said string, err error) {
		var out strings.Builder
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		cmd.SilenceUsage = true
		cmd.SetArgs(append(slices.Concat(flags...), server.URL+"/metrics"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err = cmd.ExecuteContext(ctx)
		return out.String(), err
	}
	for flag, command := range map[string]func() *cobra.Command{"--interval=10ms": newDoctorCommand, "--count=1": newWatchCommand, "--dir=" + t.TempDir(): newRecordCommand} {
		for missing, given := range map[string][]string{"--ca-file": client, "--cert-file": trust} {
			if said, err := run(command(), given, []string{flag}); err == nil || !strings.Contains(said, missing) {
				t.Errorf("%s without %s: %v\n%s", command().Name(), missing, err, said)
			}
		}
	}
	if said, err := run(newWatchCommand(), trust, client, []string{"--count=1"}); err != nil {
		t.Errorf("watch: %v\n%s", err, said)
	}
	said, err := run(newDoctorCommand(), trust, client, []string{"--interval=10ms", "--json"})
	if err != nil || !strings.Contains(said, "--ca-file ") || !strings.Contains(said, "--key-file ") {
		t.Errorf("the doctor's next command lacks the certificates: %v\n%s", err, said)
	}
}
