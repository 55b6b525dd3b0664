package main

import (
	"cmp"
	"crypto/tls"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
)

// tlsFlags are for a program that serves its figures over TLS, and may ask for a client's certificate, as etcd does.
type tlsFlags struct{ caFile, certFile, keyFile string }

func (f *tlsFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.caFile, "ca-file", "", "trust the certificates in this PEM `FILE`, and no others")
	cmd.Flags().StringVar(&f.certFile, "cert-file", "", "present the client certificate in this PEM `FILE`")
	cmd.Flags().StringVar(&f.keyFile, "key-file", "", "the certificate's key, if it is in a PEM `FILE` of its own")
}

// config is nil if no flag is set.
func (f tlsFlags) config() (*tls.Config, error) {
	config, err := endpoint.Trust(f.caFile)
	switch {
	case err != nil:
		return nil, usageErrorf("--ca-file: %w", err)
	case f.certFile == "" && f.keyFile != "":
		return nil, usageErrorf("--key-file: give its certificate too, with --cert-file")
	case f.certFile == "":
		return config, nil
	}
	pair, err := tls.LoadX509KeyPair(f.certFile, cmp.Or(f.keyFile, f.certFile))
	if err != nil {
		return nil, usageErrorf("--cert-file and --key-file must be a certificate and its key, in PEM form: %w", err)
	}
	config = cmp.Or(config, new(tls.Config))
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}
