// Package htmlpage is the one shell for self-contained pages: a stylesheet in light and dark (page.css), a policy
// under which the browser makes no request, data for scripts, and the axes of a chart (chart.js).
package htmlpage

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed page.css
	baseStyle string
	//go:embed chart.js
	baseScript string
)

// A Page is one file that needs no other. Style and Script are trusted: text from a user belongs in Body, by way of
// html/template, or in Data.
type Page struct {
	Title  string
	Body   template.HTML // the content of <main>; see Render
	Style  string        // follows page.css
	Script string        // follows chart.js, in the same module
	Data   any           // as JSON, the constant "data" of the script
}

var shell = template.Must(template.New("shell").Parse(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{{.Policy}}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>{{.Title}}</title>
{{.Style}}
</head>
<body>
<main>
{{.Body}}
</main>
{{.Scripts}}
</body>
</html>
`))

// Render returns what t makes of data, for a Page's Body.
func Render(t *template.Template, data any) (template.HTML, error) {
	var body strings.Builder
	err := t.Execute(&body, data)
	return template.HTML(body.String()), err
}

// Write writes the page. The browser runs no script but the page's own, and loads nothing.
func (p Page) Write(w io.Writer) error {
	data, err := json.Marshal(p.Data) // escapes <, > and &, so that no string ends the element
	if err != nil {
		return fmt.Errorf("the page's data: %w", err)
	}
	// A browser hashes the script after it has turned CRLF, as from a checkout on Windows, into LF.
	script := strings.ReplaceAll(baseScript+"\n"+p.Script, "\r\n", "\n")
	sum := sha256.Sum256([]byte(script))
	return shell.Execute(w, map[string]any{
		"Title": p.Title,
		"Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; " +
			"script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
		"Style": template.HTML("<style>\n" + baseStyle + p.Style + "</style>"),
		"Body":  p.Body,
		"Scripts": template.HTML(`<script type="application/json" id="data">` + string(data) + "</script>\n" +
			`<script type="module">` + script + "</script>"),
	})
}
