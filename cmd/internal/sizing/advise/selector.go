package advise

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

// A Selector narrows every query by labels. The zero Selector selects all.
type Selector []matcher

type matcher struct{ label, operator, value string }

var (
	labelName      = lazyregexp.New(`^[a-zA-Z_]\w*$`)
	leadingMatcher = lazyregexp.New(`^\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|==?)\s*("(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`" + `|[^\s,"'\x60{}~=]+)\s*(?:,|$)`)
)

// ParseSelector reads matchers as PromQL writes them, with or without the braces, or as kubectl does, without quotes.
func ParseSelector(text string) (Selector, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		text = text[1 : len(text)-1]
	}
	var selector Selector
	for strings.TrimSpace(text) != "" {
		found := leadingMatcher().FindStringSubmatch(text)
		if found == nil {
			return nil, fmt.Errorf(`cannot read %q; write matchers as in namespace="shop",pod=~"api-.*"`, text)
		}
		m := matcher{found[1], strings.Replace(found[2], "==", "=", 1), found[3]}
		switch m.value[0] {
		case '"':
			var err error
			if m.value, err = strconv.Unquote(m.value); err != nil {
				return nil, fmt.Errorf(`%s has a bad escape; write a backslash as \\`, found[3])
			}
		case '\'', '`':
			m.value = m.value[1 : len(m.value)-1]
		}
		if m.label == "__name__" {
			return nil, errors.New("it cannot choose the metric's name")
		}
		if _, err := regexp.Compile(m.value); err != nil && strings.HasSuffix(m.operator, "~") {
			return nil, fmt.Errorf("%s: %w", m.label, err)
		}
		selector, text = append(selector, m), text[len(found[0]):]
	}
	return selector, nil
}

// String returns the matchers in PromQL, without braces.
func (s Selector) String() string {
	texts := make([]string, len(s))
	for i, m := range s {
		texts[i] = m.label + m.operator + strconv.Quote(m.value)
	}
	return strings.Join(texts, ",")
}

// without is for series that lack those labels, and would not match.
func (s Selector) without(labels ...string) Selector {
	return slices.DeleteFunc(slices.Clone(s), func(m matcher) bool { return slices.Contains(labels, m.label) })
}
