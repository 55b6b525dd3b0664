package recording

import (
	"fmt"
	"strconv"
	"strings"
)

// A Call is one of a [Site]'s.
type Call struct {
	Function, File string
	Line           int
}

// JoinCalls returns the Stack of a Site.
func JoinCalls(calls []Call) string {
	var parts []string
	for _, c := range calls {
		parts = append(parts, fmt.Sprintf("%s %s:%d", c.Function, c.File, c.Line))
	}
	return strings.Join(parts, callerJoiner)
}

// Calls returns the site's Stack.
func (s Site) Calls() []Call { return SplitCalls(s.Stack) }

// SplitCalls is the reverse of [JoinCalls].
func SplitCalls(stack string) []Call {
	var calls []Call
	for part := range strings.SplitSeq(stack, callerJoiner) {
		var c Call
		c.Function, c.File, _ = strings.Cut(part, " ")
		if colon := strings.LastIndexByte(c.File, ':'); colon >= 0 {
			c.Line, _ = strconv.Atoi(c.File[colon+1:]) // 0 if the log has cut it off
			c.File = c.File[:colon]
		}
		if c.Function != "" {
			calls = append(calls, c)
		}
	}
	return calls
}
