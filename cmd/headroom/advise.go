package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/cmd/internal/sizing/advise"
	"github.com/headroom/headroom/cmd/internal/sizing/advise/promapi"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const tokenVariable = "HEADROOM_PROMETHEUS_TOKEN"

type adviseFlags struct {
	url, tokenFile, caFile string
	headers                []string
	timeout                time.Duration

	selectors                                    []string
	window, at, minHistory, margin, clusterLabel string
	asJSON                                       bool
}

func newAdviseCommand() *cobra.Command {
	var f adviseFlags
	cmd := &cobra.Command{
		Use:   "advise --prometheus URL [flags]",
		Short: "Size a Kubernetes fleet from its history in Prometheus",
		Long: `Size every container of a Kubernetes fleet from the series of the kubelet and
kube-state-metrics, and Go's own where present. It says which workloads are too
large, too tight, thrashing or growing, and what to set. It never shrinks one
that was killed, has too little history or was not seen starting.

A bearer token comes from --token-file or $` + tokenVariable + `, and is
never printed.`,
		Example: `  headroom advise --prometheus http://localhost:9090
  headroom advise --prometheus https://metrics.example --token-file token --selector 'namespace="shop"' --window 14d --json`,
		// Cobra's own message would repeat the argument, which may be a URL with a password.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("advise takes no arguments; give the URL with --prometheus")
			}
			return nil
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.url, "prometheus", "", "the `URL` of Prometheus, or of a server with its query API")
	flags.StringVar(&f.tokenFile, "token-file", "", "send the bearer token in this `FILE`")
	flags.StringVar(&f.caFile, "ca-file", "", "trust the certificates in this PEM `FILE`, and no others")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send this `HEADER`, as 'Name: value'; may be repeated")
	flags.DurationVar(&f.timeout, "timeout", 2*time.Minute, "the most that one query may take")
	flags.StringArrayVarP(&f.selectors, "selector", "l", nil, "look only at series with these `LABELS`, as in 'namespace=~\"shop|pay\"'")
	flags.StringVar(&f.window, "window", "7d", "look this `TIME` back")
	flags.StringVar(&f.at, "at", "", "end the window at this `DATE`, as in 2026-03-01T12:00:00Z (default now)")
	flags.StringVar(&f.minHistory, "min-history", "3d", "shrink nothing that was seen for less than this `TIME`")
	flags.StringVar(&f.margin, "margin", "30%", "the `SHARE` that a new limit leaves above the peak")
	flags.StringVar(&f.clusterLabel, "cluster-label", "cluster", "the `LABEL` that tells clusters apart")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return cmd
}

func (f *adviseFlags) run(cmd *cobra.Command, _ []string) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	status := tty.NewStatusLine(cmd.ErrOrStderr())
	options.Progress = func(metric string) { status.Show("Asking for " + metric) }
	advice, err := advise.Run(cmd.Context(), client, options)
	status.Clear()
	if err != nil {
		return errors.New(tty.Safe(fmt.Sprintf("%s: %v", client.Name(), err)))
	}
	if f.asJSON {
		err = tty.WriteJSON(cmd.OutOrStdout(), advice)
	} else {
		err = advice.WriteText(cmd.OutOrStdout())
	}
	if err == nil && !advice.Complete {
		err = errors.New("an answer from Prometheus was partial, so the advice is incomplete")
	}
	return err
}

func (f *adviseFlags) client() (*promapi.Client, error) {
	if f.url == "" {
		return nil, usageErrorf("give the URL of Prometheus, as in --prometheus http://localhost:9090")
	}
	if f.timeout <= 0 {
		return nil, usageErrorf("--timeout: it must be above zero")
	}
	config := promapi.Config{URL: f.url, Timeout: f.timeout, Token: strings.TrimSpace(os.Getenv(tokenVariable))}
	var err error
	if f.tokenFile != "" {
		if config.Token, err = promapi.ReadToken(f.tokenFile); err != nil {
			return nil, usageErrorf("--token-file: %w", err)
		}
	}
	if config.Header, err = endpoint.ParseHeaders(f.headers); err != nil {
		return nil, usageErrorf("--header: %w", err)
	}
	if config.TLS, err = endpoint.Trust(f.caFile); err != nil {
		return nil, usageErrorf("--ca-file: %w", err)
	}
	client, err := promapi.New(config)
	if err != nil {
		return nil, usageErrorf("--prometheus: %w", err)
	}
	return client, nil
}

func (f *adviseFlags) options(cmd *cobra.Command) (o advise.Options, err error) {
	o.ClusterLabel = f.clusterLabel
	for _, text := range f.selectors {
		selector, err := advise.ParseSelector(text)
		if err != nil {
			return o, usageErrorf("--selector: %w", err)
		}
		o.Selector = append(o.Selector, selector...)
	}
	if o.Window, err = advise.ParseSpan(f.window); err != nil {
		return o, usageErrorf("--window: %w", err)
	}
	if o.MinHistory, err = advise.ParseSpan(f.minHistory); err != nil {
		return o, usageErrorf("--min-history: %w", err)
	}
	if f.at != "" {
		if o.End, err = advise.ParseTime(f.at); err != nil {
			return o, usageErrorf("--at: %w", err)
		}
	}
	if o.Margin, err = percentFlag(cmd, "margin", 1000); err != nil {
		return o, err
	}
	if err := o.Check(); err != nil {
		return o, usageError{err}
	}
	return o, nil
}
