package report_test

import (
	"log"
	"os"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

func ExampleDiagnosis_WriteText() {
	verdict := diagnose.Verdict{
		Findings: []diagnose.Finding{{
			Kind: "goroutine_pileup", Confidence: diagnose.High, AtFault: true, Summary: "Uploads piled up.",
			Evidence: []diagnose.Proof{{Text: "52 goroutines are in save", At: evidence.Origin{Source: "dump.txt", Line: 9}}},
			Location: &evidence.Frame{Function: "example.com/app/store.save", File: "store/upload.go", Line: 87},
			Fix:      "Stream the body with io.Copy, and wrap the handler in httpmem.Admit.",
		}},
		Account: diagnose.Account{Limit: 512 << 20, Parts: []diagnose.Part{{Name: "live heap", Bytes: 384 << 20}}},
		Next:    []diagnose.Step{{Why: "To rule out a leak", Command: "headroom doctor idle.pprof"}},
	}
	if err := (report.Diagnosis{Verdict: verdict}).WriteText(os.Stdout, tty.Style{Width: 70}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Uploads piled up (goroutine_pileup, high confidence)
	//
	//   Evidence  52 goroutines are in save (dump.txt:9)
	//   At fault  store/upload.go:87, in store.save
	//   Fix       Stream the body with io.Copy, and wrap the handler in
	//               httpmem.Admit.
	//
	//   Memory    Of the limit of 512 MiB:
	//             live heap    384 MiB   75% ###############
	//
	//   Next      To rule out a leak:
	//               headroom doctor idle.pprof
}
