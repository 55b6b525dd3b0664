package formats

import (
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var (
	proseClauseEnd = lazyregexp.New(`[.;!] |, (?:and|but|yet|so|though|although|which) | but | - `)
	proseResident  = lazyregexp.New(`(?i)\b(?:rss|res|resident(?: memory| set size| set| size)?)\b` +
		`(?:,? (?:is|was|of|at|to|from|sits|stays|says|shows|reaches|hits|grows|grew|goes|went|climbs|climbed|rises|rose|keeps|growing|climbing|` +
		`up|now|still|about|around|over|above|past|nearly|almost|steadily|slowly|\d+(?:\.\d+)? ?[mg]?i?b? to))*[:=]? ?~?` + proseSize)
	proseGrows = lazyregexp.New(`\b(?:keeps?(?: on)? (?:growing|climbing|rising|increasing|going up)|only (?:ever )?(?:goes up|grows)|creeps|` +
		`(?:grows|climbs|rises|increases) (?:steadily|slowly|linearly|by|over|until|all|without)|(?:steadily|slowly) (?:grow|climb|ris|increas)|` +
		`never (?:shrinks|comes (?:back )?down|goes (?:back )?down))`)
	proseSteady = lazyregexp.New(`\b(?:heap|pprof|profile)\b[^.]*\b(?:(?:is|stays|remains|looks) (?:flat|stable|steady|constant|the same)|never (?:changes|grows)|does(?: not|n't) (?:change|grow))`)
	proseUse    = lazyregexp.New(`(?i)\b(?:(?:h?top|ps|docker stats|kubectl top|grafana) (?:shows|says|reports)|(?:process|container|pod) (?:is using|uses|sits at|is at))` +
		`(?: (?:it|using|at|about|around|over|nearly|almost))* ~?` + proseSize + `|\b` + proseSize + ` (?:of )?(?:rss|res|resident)\b`)
	proseLoading = lazyregexp.New(`\b(?:import(?:ing|ed)|(?:the|an|our|my|bulk|batch|initial) (?:import|load)|bulk[- ]load\w*|backfill\w*|reindex\w*|` +
		`(?:while|during) (?:loading|indexing|restoring)|(?:loaded|indexed|inserted|restored) \d[\d,]* ?(?:/|of) ?\d+|(?:killed|dies|died) at (?:about |around )?\d+% of (?:the |its |our )?(?:data|rows|input|file))\b`)
	proseRSS      = lazyregexp.New(`\b(?:rss|res|resident)\b`)
	proseUnitUse  = lazyregexp.New(`^Memory: (\d+(?:\.\d+)?[MG])(?: \(|$)`)
	proseOneInput = lazyregexp.New(`\b(?:one|single|(?:a|an) (?:very )?(?:big|large|huge|\d[\d.]* ?[mg]i?b))(?: \S+){0,3}? ` +
		`(?:file|request|upload|body|export|import|report|archive|object|image|document|response|payload|query|dump|call)\b`)
)

// remarks takes what only a person knows, and the figure that they have read off a graph.
func (p *prose) remarks(said, lower string, l *unwrap.Line) {
	if strings.HasPrefix(said, "Memory: ") { // from systemctl status
		if m := proseUnitUse().FindStringSubmatch(said); m != nil {
			c := evidence.Container{Snapshot: l.Snapshot(), Use: parseSize(m[1], 1, l.At)}
			p.facts.Containers, p.found = appendBounded(p.facts.Containers, c), true
		}
	}
	if proseHasSize(lower) {
		m := proseResident().FindStringSubmatch(said)
		if m == nil && !proseVirtual().MatchString(lower) {
			m = proseUse().FindStringSubmatch(said)
		}
		if m != nil {
			if size := parseSize(strings.ReplaceAll(strings.Join(m[1:], ""), " ", ""), 1, l.At); size.Value >= 8*bytesize.MiB {
				c := evidence.Container{Snapshot: l.Snapshot(), Use: size, Hearsay: true}
				p.facts.Containers, p.found = appendBounded(p.facts.Containers, c), true
			}
		}
	}
	if strings.Count(lower, " ") < 3 || strings.ContainsAny(lower, "=\t#") || strings.Contains(lower, "   ") {
		return
	}
	q := evidence.Question{At: l.At, OneInput: proseOneInput().MatchString(lower), Grows: proseSays(proseGrows, lower), Steady: proseSteady().MatchString(lower)}
	q.Loading, q.Resident = proseLoading().MatchString(lower), q.Grows && proseRSS().MatchString(lower)
	if q.OneInput || q.Grows || q.Steady || q.Loading {
		p.facts.Questions, p.found = appendBounded(p.facts.Questions, q), true
	}
}

// proseSays reports whether a clause matches, and nothing before the match denies it or asks.
func proseSays(pattern lazyregexp.Regexp, said string) bool {
	for _, clause := range proseClauseEnd().Split(said, 16) {
		if at := pattern().FindStringIndex(clause); at != nil && !proseDoubt().MatchString(clause[:at[0]]) {
			return true
		}
	}
	return false
}

// proseSaysKilled reports whether a clause tells of a kill, and does not itself deny it or ask.
func proseSaysKilled(said string) bool {
	if !proseKill().MatchString(said) {
		return false
	}
	for _, clause := range proseClauseEnd().Split(said, 16) {
		if proseKill().MatchString(clause) && !proseDoubt().MatchString(clause) {
			return true
		}
	}
	return false
}
