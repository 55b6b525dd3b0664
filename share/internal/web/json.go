package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
)

const maxJSONBytes = 16 << 10

// readJSON ignores the Content-Type, since scripts send JSON with curl -d. It refuses a query and a member that into
// lacks, either of which may be a limit or a protection that would not hold.
func readJSON(r *http.Request, into any) error {
	if _, err := readQuery(r); err != nil {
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
	return decodeStrictly(value, into)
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
