// Package httpmem keeps an HTTP server inside its memory limit.
//
// [Admit] lets requests in as memory allows, and sheds the rest with 503. [Liveness] fails when shedding has not
// helped, so that the process is restarted. Both need a governor: import package auto, or call headroom.Start.
//
// [ReadUpload] streams a multipart form, in place of ParseMultipartForm. [Debug] serves figures to "headroom watch".
package httpmem
