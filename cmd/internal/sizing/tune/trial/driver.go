package trial

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/load"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/internal/bytesize"
)

// longestReport bounds what is kept of a driver's output.
const longestReport = bytesize.MiB

// Load returns the Driver that sends a constant rate of requests.
func Load(options load.Options) Driver {
	return func(ctx context.Context) (*tune.Service, string, error) {
		result, err := load.Run(ctx, options)
		if err != nil {
			return nil, err.Error(), nil
		}
		service, failure := serviceOf(result)
		// Latency leaves out the wait of requests that could not be sent.
		if result.Saturated && !result.ReachedRate() {
			return nil, fmt.Sprintf("the server took only %.0f of %.0f requests a second", result.Rate, result.RateAsked), nil
		}
		return service, failure, nil
	}
}

func serviceOf(result load.Result) (service *tune.Service, failure string) {
	service = &tune.Service{Requests: result.Requests, Errors: result.Failed, P99: result.Latency.P99, Driven: result.Duration}
	if result.Memory.AllocPerRequest != nil {
		service.AllocPerRequest = *result.Memory.AllocPerRequest
	}
	if len(result.Errors) > 0 {
		failure = result.Errors[0].Cause
	}
	return service, failure
}

// Shell returns the Driver that runs a command of the user's. If that prints the JSON of headroom load or of vegeta
// report, the latency and the errors are taken from it.
func Shell(command string) Driver {
	return func(ctx context.Context) (*tune.Service, string, error) {
		var output []byte
		began := time.Now()
		failure, err := runShell(ctx, command, func(line []byte) {
			if len(output) < longestReport {
				output = append(append(output, line...), '\n')
			}
		})
		if err != nil {
			return nil, "", err
		}
		if failure != "" {
			return nil, "--drive failed with " + failure, nil
		}
		service := parseReport(output)
		service.Driven = time.Since(began)
		return service, "", nil
	}
}

// parseReport reads the first JSON object that begins a line. It returns an empty Service if that is no report.
func parseReport(output []byte) *tune.Service {
	output = append([]byte("\n"), bytes.TrimPrefix(output, []byte("\ufeff"))...)
	var report struct {
		Requests int64
		// Of headroom load.
		Failed  int64
		Latency load.Latency
		Server  load.Memory
		// Of vegeta.
		Success   *float64
		Latencies struct {
			P99 time.Duration `json:"99th"`
		}
	}
	start := bytes.Index(output, []byte("\n{"))
	if start < 0 || json.NewDecoder(bytes.NewReader(output[start:])).Decode(&report) != nil || report.Requests <= 0 {
		return new(tune.Service)
	}
	if report.Success != nil {
		report.Failed = int64(math.Round(float64(report.Requests) * (1 - *report.Success)))
	}
	report.Latency.P99 = max(cmp.Or(report.Latency.P99, report.Latencies.P99), 0)
	service, _ := serviceOf(load.Result{
		Requests: report.Requests, Failed: min(max(report.Failed, 0), report.Requests), Latency: report.Latency, Memory: report.Server,
	})
	return service
}
