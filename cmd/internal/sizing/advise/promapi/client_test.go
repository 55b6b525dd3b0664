package promapi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const vector = `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"pod":"a"},"value":[1700000000,"42"]}]}}`

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, vector) }))
	defer server.Close()
	client, _ := New(Config{URL: server.URL, Timeout: time.Minute})
	client.Query(context.Background(), Query{Text: "up", End: time.Now()}, func(s Series) error {
		fmt.Println(s.Labels["pod"], s.Points[0].Value)
		return nil
	})
	// Output: a 42
}

func ask(t *testing.T, config Config) string {
	t.Helper()
	config.Timeout = cmp.Or(config.Timeout, time.Minute)
	client, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	client.firstPause = time.Millisecond
	var points []Point
	warnings, err := client.Query(t.Context(), Query{Text: "up"}, func(s Series) error {
		points = append(points, s.Points...)
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(points, warnings)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnswers(t *testing.T) {
	const empty = `"status":"success","data":{"result":[]}`
	for _, tc := range []struct {
		code       int
		body, want string
	}{
		{200, `{"data":{"result":[{"values":[[1,"NaN"], [ 2.5 , "3" ],[3,"+Inf"]]},{"value":[1,"NaN"]}]},"status":"success"}`, "[{2.5 3}] []"},
		{200, `{` + empty + `,"warnings":["PromQL info: style","no store for hunter2"],"infos":["x"]}`, "[] [no store for [hidden]]"},
		{200, `{` + empty + `,"isPartial":true}`, "[] [the answer is partial]"},
		{200, vector[:len(vector)-3], "cut off"},
		{200, vector[:len(vector)-1], "cut off"},
		{200, `{"status":"success"}`, "not that of Prometheus"},
		{200, `<html>hunter2`, "not that of Prometheus"},
		{200, ``, "not that of Prometheus"},
		{200, `{"status":"error","error":"broken"}`, "broken"},
		{200, `{"status":"` + strings.Repeat("x", 2*maxValue), "more than 4 MiB"},
		{401, `{"status":"error","error":"bad token hunter2, key swordfish"}`, "401 Unauthorized: bad token [hidden], key [hidden]; check --token-file"},
		{502, vector, "502 Bad Gateway"},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(tc.code)
			io.WriteString(w, tc.body)
		})
		got := ask(t, Config{URL: url, Token: "hunter2", Header: http.Header{"Key": {"swordfish"}}})
		if !strings.Contains(got, tc.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%.60s: got %s, want %s", tc.body, got, tc.want)
		}
	}
}

func TestABusyServerIsAskedAgainWithinABound(t *testing.T) {
	const always = 1000
	for _, tc := range []struct {
		code, refusals int
		retryAfter     string
		requests       int64
		least          time.Duration
		want           string
	}{
		{code: 429, refusals: 2, requests: 3, want: "[{1.7e+09 42}]"},
		{code: 503, refusals: 1, retryAfter: "1", requests: 2, least: time.Second, want: "[{1.7e+09 42}]"},
		{code: 502, refusals: 1, retryAfter: "soon", requests: 2, want: "[{1.7e+09 42}]"},
		{code: 503, refusals: always, requests: maxTries, want: "503 Service Unavailable"},
		{code: 429, refusals: always, retryAfter: "3600", requests: 1, want: "429 Too Many Requests"},
		{code: 429, refusals: always, retryAfter: time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), requests: 1, want: "429"},
		{code: 422, refusals: always, requests: 1, want: "422"},
	} {
		var requests atomic.Int64
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) <= int64(tc.refusals) {
				w.Header().Set("Retry-After", tc.retryAfter)
				w.WriteHeader(tc.code)
			}
			io.WriteString(w, vector) // the series of a refusal must not be handed over
		})
		began := time.Now()
		if got := ask(t, Config{URL: url}); !strings.Contains(got, tc.want) || requests.Load() != tc.requests || time.Since(began) < tc.least {
			t.Errorf("%+v: got %s after %d requests and %v", tc, got, requests.Load(), time.Since(began))
		}
	}
}

func TestARedirectIsFollowedOnlyOnTheSameServer(t *testing.T) {
	var strays atomic.Int64
	other := serve(t, func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away/api/v1/query":
			http.Redirect(w, r, other+"/?hunter2", http.StatusTemporaryRedirect)
		case "/api/v1/query":
			http.Redirect(w, r, "/moved", http.StatusFound)
		default:
			if r.Header.Get("Authorization") == "Bearer hunter2" {
				io.WriteString(w, vector)
			}
		}
	})
	if got := ask(t, Config{URL: url + "/graph/", Token: "hunter2"}); !strings.Contains(got, " 42}") {
		t.Errorf("got %s", got)
	}
	if got := ask(t, Config{URL: url + "/away", Token: "hunter2"}); !strings.Contains(got, "not followed") || strings.Contains(got, "hunter2") || strays.Load() > 0 {
		t.Errorf("%d strays: %s", strays.Load(), got)
	}
}

func TestTLSAndAPassword(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "hunter2" && r.FormValue("tenant") == "t" {
			io.WriteString(w, vector)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	config := Config{URL: strings.Replace(server.URL, "//", "//ann:hunter2@", 1) + "?tenant=t"}
	if got := ask(t, config); !strings.Contains(got, "--ca-file") || strings.Contains(got, "hunter2") {
		t.Errorf("got %s", got)
	}
	config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	config.TLS.RootCAs.AddCert(server.Certificate())
	if got := ask(t, config); !strings.Contains(got, " 42}") {
		t.Errorf("got %s", got)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if got := ask(t, Config{URL: url, Timeout: 20 * time.Millisecond}); !strings.Contains(got, "raise --timeout") {
		t.Errorf("got %s", got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(vector))
	f.Fuzz(func(t *testing.T, body []byte) {
		decode(bytes.NewReader(body), func(s Series) error {
			if len(s.Points) == 0 || math.IsNaN(s.Points[0].Value) {
				t.Errorf("handed over %v", s)
			}
			return nil
		})
	})
}
