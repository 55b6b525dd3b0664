package holder

import (
	"reflect"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
)

// A wellKnown is a kind of holder that has its own words. To add one, add it to the table.
type wellKnown struct {
	kind, what, cure string
	unit             string // of its count

	// It is known by any of these.
	types      []string // a container whose insides say nothing to its user, as "package.Type", and then those insides
	fields     []string // as "package.Type.field"
	goroutines []string // the functions that they begin in; they are one root, called name
	timers     []string // prefixes of the functions that they call
	name       string

	// calls has parts of the names of the functions that add to it, to find the user's line. "$" is a name's end.
	calls []string
	// transparent is set if it may be on the way to another holder.
	transparent bool
}

var (
	channelBuffer = &wellKnown{
		kind: "channel_buffer", what: "values that wait in a channel's buffer", unit: "values",
		cure:  "Receive as fast as you send, or give the channel a smaller buffer so that senders wait.",
		calls: []string{"runtime.chansend", "runtime.selectnbsend"}, transparent: true,
	}
	pinnedArray = &wellKnown{
		kind: "pinned_array", what: "small slices or strings that each keep a large array alive",
		cure: "Copy the part that you keep, with bytes.Clone, slices.Clone or strings.Clone. If it is a buffer for reuse, drop it once it has grown large.",
	}
	callbackTimers = &wellKnown{
		kind: "timers", what: "timers that have not fired, with all that their functions refer to",
		cure:   "Keep the timer that time.AfterFunc returns and call Stop when it is no longer needed, or let its function refer to less.",
		timers: []string{""}, calls: []string{"time.AfterFunc"}, transparent: true,
	}
	tickers = &wellKnown{
		kind: "timers", what: "tickers that were never stopped",
		cure:  "Call Stop on each ticker when it is no longer needed, usually with defer. One from time.Tick cannot be stopped.",
		calls: []string{"time.NewTicker", "time.Tick"},
	}
	goroutines = &wellKnown{
		kind: "goroutines", what: "goroutines that have not ended, with what they refer to",
		cure: "Make each goroutine end when its work is abandoned, or bound how many start.", transparent: true,
	}
)

// manyGoroutines in one function are worth a word of their own.
const manyGoroutines = 100

var table = []*wellKnown{
	{
		kind: "context_children", what: "contexts that were never cancelled, which their parent keeps", unit: "contexts",
		cure:   "Call the cancel function of each context.WithCancel, WithTimeout or WithDeadline, usually with defer.",
		fields: []string{"context.cancelCtx.children"},
		calls:  []string{"context.WithCancel", "context.withCancel", "context.WithTimeout", "context.WithDeadline", "context.AfterFunc", "context.propagateCancel"},
	},
	{
		kind: "context_deadlines", what: "contexts that were never cancelled, which are kept until their deadline",
		cure:   "Call the cancel function of each context.WithTimeout or WithDeadline, usually with defer.",
		timers: []string{"context.With"}, calls: []string{"context.WithTimeout", "context.WithDeadline"},
	},
	{
		kind: "timers", what: "timers that were never stopped",
		cure:   "Call Stop on each timer when it is no longer needed, and use one time.Timer in place of time.After in a loop.",
		timers: []string{"time.sendTime"}, calls: []string{"time.NewTimer", "time.After$"},
	},
	tickers,
	callbackTimers,
	{
		kind: "sync_pool", what: "objects that wait in a sync.Pool until two collections have passed",
		cure:  "Do not put back objects that have grown large.",
		types: []string{"sync.Pool", "sync.poolLocal", "sync.poolChainElt"}, calls: []string{"sync.(*Pool).Put"},
	},
	{
		kind: "metric_series", what: "the series of a Prometheus vector, one for each set of label values", unit: "series",
		cure:   "Use only label values from a small fixed set, such as the route in place of the path, or delete series that have ended.",
		fields: []string{"prometheus.metricMap.metrics"},
		calls:  []string{"Vec).With", "Vec).GetMetricWith"},
	},
	{
		kind: "http_connections", what: "HTTP client connections that are still open, as when a response's body is never closed",
		cure:       "Close the Body of every response, and use one http.Transport for all requests.",
		goroutines: []string{"net/http.(*persistConn).readLoop", "net/http.(*persistConn).writeLoop"}, name: "goroutines of net/http's client connections",
		calls: []string{"net/http.(*Client).do", "net/http.(*Client).Do", "net/http.(*Client).Get", "net/http.(*Client).Post", "net/http.(*Client).Head",
			"net/http.Get", "net/http.Post", "net/http.Head"},
	},
	{
		kind: "informer_cache", what: "the objects that a Kubernetes informer caches", unit: "objects",
		cure:   "Narrow the informer's cache: watch one namespace or a label selector, cache only metadata, or drop unused fields with a transform.",
		fields: []string{"cache.threadSafeMap.items"}, calls: []string{"tools/cache.(*Reflector).", "tools/cache.(*threadSafeMap)."},
	},
	// Containers that need no words.
	{types: []string{"sync.Map", "sync.indirect"}, calls: []string{"sync.(*Map).Store", "sync.(*Map).LoadOrStore", "sync.(*Map).Swap", "]).Swap", "]).LoadOrStore"}, transparent: true},
	{fields: []string{"bytes.Buffer.buf"}, calls: []string{"bytes.(*Buffer).Write", "bytes.(*Buffer).ReadFrom"}, transparent: true},
	{types: []string{"list.List"}, calls: []string{"list.(*List).Push", "list.(*List).Insert"}, transparent: true},
}

func (k *wellKnown) isAddedToBy(function string) bool {
	return slices.ContainsFunc(k.calls, func(part string) bool {
		end, atEnd := strings.CutSuffix(part, "$")
		return atEnd && strings.HasSuffix(function, end) || strings.Contains(function, part)
	})
}

// A convention says, of the functions with a prefix, which word of the arguments leads to the holder that they add to,
// and what they return that must be released.
type convention struct {
	prefix   string
	argument int
	resource *gobin.Resource
}

var conventions = []convention{
	{"context.With", 1, &gobin.Resource{Result: 2}},
	{"context.withCancel", 1, &gobin.Resource{Captured: true}}, // what is left of WithCancel once it is inlined
	{"context.", 1, nil},
	{"time.AfterFunc", 1, &gobin.Resource{}},
	{"time.New", 0, &gobin.Resource{}},
	{"net/http.", 0, &gobin.Resource{Field: 64}}, // Response.Body
	{"", 0, nil}, // a method's receiver
}

func conventionOf(function string) convention {
	return conventions[slices.IndexFunc(conventions, func(c convention) bool { return strings.HasPrefix(function, c.prefix) })]
}

func lookUp(match func(*wellKnown) bool) *wellKnown {
	if i := slices.IndexFunc(table, match); i >= 0 {
		return table[i]
	}
	return nil
}

func knownType(t *gobin.Type) *wellKnown {
	if !t.Is(reflect.Struct) {
		return nil
	}
	name, _, _ := strings.Cut(t.Name, "[")
	return lookUp(func(k *wellKnown) bool { return slices.Contains(k.types, name) })
}

func knownField(t *gobin.Type, field string) *wellKnown {
	return lookUp(func(k *wellKnown) bool { return len(k.fields) > 0 && slices.Contains(k.fields, t.Name+"."+field) })
}

func knownGoroutines(function string) *wellKnown {
	return lookUp(func(k *wellKnown) bool { return slices.Contains(k.goroutines, function) })
}

func knownRoot(r *root) *wellKnown {
	switch {
	case r.unit == "tickers":
		return tickers
	case r.rank == rankTimer:
		return lookUp(func(k *wellKnown) bool {
			return slices.ContainsFunc(k.timers, func(prefix string) bool { return strings.HasPrefix(r.function, prefix) })
		})
	case knownGoroutines(r.function) != nil:
		return knownGoroutines(r.function)
	case r.rank == rankGoroutine && r.count >= manyGoroutines:
		return goroutines
	}
	return nil
}

// wellKnown returns what a place is known as, or nil.
func (p *place) wellKnown() *wellKnown {
	if p.isPair() {
		x, y := p.sharers[0].wellKnown(), p.sharers[1].wellKnown()
		if x == nil || y != nil && (x == goroutines || x.kind == "") {
			return y
		}
		return x
	}
	if p.root != nil && p.known == nil {
		return knownRoot(p.root)
	}
	if p.known == nil && p.named() != p {
		return p.parent.wellKnown()
	}
	return p.known
}
