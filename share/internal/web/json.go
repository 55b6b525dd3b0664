package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
)

const maxJSONBytes = 16 << 10

// readJSON ignores the Content-Type, since scripts send JSON with curl -d. It refuses a query and a member that into
// lacks, either of which may be a limit or a protection that would not hold.
func readJSON(r *http.Request, into any) error {
	_, err := readQuery(r)
	if err := cmp.Or(err, checkHeaders(r.Header, false)); err != nil {
		return err
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxJSONBytes+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return err
	case err != nil:
		return badInput("The body was cut off. Send it again.")
	case len(body) > maxJSONBytes:
		return badInput("The body is over %d KiB. Send only the fields that this route takes.", maxJSONBytes>>10)
	}
	var value json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &value); err != nil {
		return badInput("The body is not JSON (%v). Send one object, in UTF-8.", err)
	}
	return cmp.Or(refuseRepeats(value), decodeStrictly(value, into))
}

// refuseRepeats takes valid JSON. Of two members with one name, in any case, encoding/json would keep the last.
func refuseRepeats(value json.RawMessage) error {
	decoder, seen := json.NewDecoder(bytes.NewReader(value)), map[string]bool{}
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		token, _ := decoder.Token()
		name, _ := token.(string)
		if seen[strings.ToUpper(name)] {
			return badInput("%.40q is in the JSON twice. Send it once.", name)
		}
		seen[strings.ToUpper(name)] = true
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	return nil
}

func decodeStrictly(value json.RawMessage, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return badInput("The JSON has a %.40s for %q. Send %s.", wrong.Value, wrong.Field, jsonKind(wrong.Type.Kind()))
	}
	if err != nil {
		return badInput("Nothing was changed (%.100v). Send only the fields that this route takes.", err)
	}
	return nil
}

func jsonKind(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Struct:
		return "an object"
	}
	return "a whole number"
}

func writeJSON(w http.ResponseWriter, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Write(append(body, '\n'))
	return nil
}

func writeID(w http.ResponseWriter, id string) error {
	return writeJSON(w, map[string]string{"id": id})
}
