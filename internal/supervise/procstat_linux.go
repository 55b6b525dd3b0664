package supervise

import (
	"bytes"

	"github.com/headroom/headroom/internal/kernelfile"
)

// A procStat is what we need of /proc/PID/stat.
type procStat struct {
	name        []byte // points into the text
	parent      int
	forkedOnly  bool  // it has not called exec since its fork
	faults      int64 // minor page faults
	childFaults int64 // those of the descendants that were waited for
	startTime   int64 // tells it from a later owner of its PID
}

func parseProcStat(text []byte) (stat procStat, ok bool) {
	// The numbers of proc_pid_stat(5).
	const parentField, flagsField, faultsField, childFaultsField, startTimeField = 4, 9, 10, 11, 22
	const forkNoExec = 0x40 // PF_FORKNOEXEC

	// A name may hold spaces and parentheses, but nothing after it does.
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	if open < 0 || end < open {
		return procStat{}, false
	}
	stat.name = text[open+1 : end]

	field := 2
	for word := range bytes.FieldsSeq(text[end+1:]) {
		field++
		number, isNumber := kernelfile.ParseNumber(word)
		switch field {
		case parentField:
			stat.parent = int(min(number, 1<<31-1))
		case flagsField:
			stat.forkedOnly = number&forkNoExec != 0
		case faultsField:
			stat.faults = number
		case childFaultsField:
			stat.childFaults = number
		case startTimeField:
			stat.startTime = number
			return stat, isNumber
		default:
			continue
		}
		if !isNumber {
			break
		}
	}
	return procStat{}, false
}
