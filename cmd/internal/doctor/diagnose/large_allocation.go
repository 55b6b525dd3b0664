package diagnose

import (
	"cmp"
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// LargeAllocation is one request for memory that is too big.
const LargeAllocation Kind = "large_allocation"

func largeFix(stack evidence.Stack) string {
	return cmp.Or(frameFixFor(stack).bound, "Check the size against a maximum before allocating, above all if it comes from input, "+
		"and work in pieces or stream. No memory setting makes one object smaller.")
}

func findLargeInFatal(facts *evidence.Facts) []Finding {
	if len(facts.Fatals) == 0 {
		return nil
	}
	fatal := facts.Fatals[len(facts.Fatals)-1]
	if fatal.Absurd {
		return []Finding{largeAbsurd(fatal)}
	}
	var limit int64
	for _, l := range facts.Limits {
		if l.Kind == evidence.AddressLimit {
			limit = l.Bytes
		}
	}
	if fatal.Thread || !addressRequestAtFault(fatal, limit) {
		return nil
	}
	frame, asked := frameAtFault(fatal.Stack), bytesize.Format(fatal.Asked.Value)
	f := Finding{
		Kind: LargeAllocation, Confidence: High, Share: 1, Location: frame, Fix: largeFix(fatal.Stack),
		Summary:  fmt.Sprintf("One allocation of %s, in %s, was more than the system would give", asked, frameName(frame)),
		Evidence: []Proof{{"The runtime stopped with: " + fatal.Message, fatal.At}, {"It was asked for " + asked + " at once", fatal.Asked.At}},
	}
	if fatal.InUse.Known {
		f.Evidence = append(f.Evidence, Proof{bytesize.Format(fatal.InUse.Value) + " was in use", fatal.InUse.At})
	}
	// A slice that is appended to for ever also ends in one large request.
	if fatal.InUse.Value > fatal.Asked.Value && !frameAny(fatal.Stack, "io.ReadAll") {
		f.Confidence, f.Next = Medium, []Step{heapStep("To see whether it had been growing for long")}
	}
	return []Finding{f}
}

func largeAbsurd(fatal evidence.Fatal) Finding {
	frame := frameAtFault(fatal.Stack)
	f := Finding{
		Kind: LargeAllocation, Confidence: Medium, Share: 1, Location: frame, Fix: largeFix(fatal.Stack),
		Summary:  frameName(frame) + " asked for a length that is negative, or more than any machine has",
		Evidence: []Proof{{"The runtime stopped it with: " + fatal.Message, fatal.At}},
	}
	if fatal.Message == "stack overflow" {
		f.Summary = "One goroutine's stack outgrew its maximum, in " + frameName(frame)
		f.Fix = "End the recursion, or bound its depth if that comes from input."
	}
	return f
}
