package promapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// maxValue bounds one series or message, which is all that is held at once.
const maxValue = 4 << 20

var (
	errNotPrometheus = errors.New("the answer is not that of Prometheus's query API; check the URL")
	errCutOff        = errors.New("the answer was cut off")
	errValueSize     = fmt.Errorf("the answer has a value of more than %d MiB", maxValue>>20)
)

// A Series has at least one point, and each is finite.
type Series struct {
	Labels map[string]string
	Points []Point
}

// A Point is a value at a time, in seconds since 1970.
type Point struct{ Time, Value float64 }

// UnmarshalJSON reads [1700000000, "1.5"].
func (p *Point) UnmarshalJSON(text []byte) error {
	const around = "[]\" \t\r\n"
	when, value, _ := bytes.Cut(text, []byte(","))
	var errTime, errValue error
	p.Time, errTime = strconv.ParseFloat(string(bytes.Trim(when, around)), 64)
	p.Value, errValue = strconv.ParseFloat(string(bytes.Trim(value, around)), 64)
	return errors.Join(errTime, errValue)
}

type queryResult struct {
	status, message string
	warnings        []string
}

type decoder struct {
	*json.Decoder
	body    *io.LimitedReader
	each    func(Series) error
	stopped error // by each
	found   bool  // a result, even an empty one
}

func decode(body io.Reader, each func(Series) error) (queryResult, error) {
	limited := &io.LimitedReader{R: body, N: maxValue}
	d := decoder{Decoder: json.NewDecoder(limited), body: limited, each: each}
	var (
		a        queryResult
		partial  bool
		warnings []string
	)
	err := d.object(func(key string) error {
		switch key {
		case "status":
			return d.Decode(&a.status)
		case "error":
			return d.Decode(&a.message)
		case "warnings":
			return d.Decode(&warnings)
		case "isPartial": // from VictoriaMetrics
			return d.Decode(&partial)
		case "data":
			return d.object(d.data)
		}
		return d.Decode(new(json.RawMessage))
	})
	_, syntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case d.stopped != nil:
		return a, d.stopped
	case limited.N <= 0:
		return a, errValueSize
	case err != nil && a.status != "" && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || syntax):
		return a, errCutOff
	case err != nil || a.status != "success" || !d.found:
		return a, errNotPrometheus
	}
	for _, warning := range warnings {
		// Some versions put remarks on a query's style among the warnings.
		if !strings.HasPrefix(warning, "PromQL info:") {
			a.warnings = append(a.warnings, warning)
		}
	}
	if partial {
		a.warnings = append(a.warnings, "the answer is partial")
	}
	return a, nil
}

func (d *decoder) object(field func(key string) error) error {
	return d.within('{', func() error {
		token, err := d.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return field(key)
	})
}

// within calls element for each element of an object or a list. Null has none.
func (d *decoder) within(opening json.Delim, element func() error) error {
	if token, err := d.Token(); err != nil || token == nil {
		return err
	} else if token != opening {
		return errNotPrometheus
	}
	for d.More() {
		d.body.N = maxValue
		if err := element(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

func (d *decoder) data(key string) error {
	if key != "result" {
		return d.Decode(new(json.RawMessage))
	}
	d.found = true
	return d.within('[', func() error {
		var read struct {
			Metric map[string]string
			Value  *Point
			Values []Point
		}
		if err := d.Decode(&read); err != nil {
			return err
		}
		if read.Value != nil {
			read.Values = append(read.Values, *read.Value)
		}
		finite := read.Values[:0]
		for _, p := range read.Values {
			if sum := p.Time + p.Value; !math.IsNaN(sum) && !math.IsInf(sum, 0) {
				finite = append(finite, p)
			}
		}
		if len(finite) > 0 {
			d.stopped = d.each(Series{read.Metric, finite})
		}
		return d.stopped
	})
}
