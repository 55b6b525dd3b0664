package httpmem

import (
	"fmt"
	"net/http"
)

// UploadError is a fault in the request that [ReadUpload] was given. Its message names the cause and the remedy, and
// is fit to send to the client as plain text.
type UploadError struct {
	// Status is 413 for a request past a limit, and 400 for one that is malformed or cut short.
	Status int

	message string
	cause   error
}

// Error returns the cause and the remedy.
func (e *UploadError) Error() string { return "upload refused: " + e.message }

// Unwrap returns the error of the connection, such as a timeout, if that is what ended the upload.
func (e *UploadError) Unwrap() error { return e.cause }

func badUpload(format string, args ...any) *UploadError {
	return &UploadError{Status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

func largeUpload(format string, args ...any) *UploadError {
	return &UploadError{Status: http.StatusRequestEntityTooLarge, message: fmt.Sprintf(format, args...)}
}

func cutUpload() *UploadError { return badUpload("the body was cut short: send it again") }
