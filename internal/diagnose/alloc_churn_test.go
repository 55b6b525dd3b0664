package diagnose

import (
	"testing"
)

func TestAllocChurn(t *testing.T) {
	profileCheck(t, AllocChurn, []profileCase{
		{"one function", profileHeader + profileSite(9, 2, 9000, "regexp.Compile", "main.match"), "high main.match"},
		{"much is kept", profileHeader + profileSite(900, 900, 2000, "main.load"), ""},
		{"the server itself", profileHeader + profileSite(9, 2, 9000, "net/http.readRequest"), ""},
	})
}
