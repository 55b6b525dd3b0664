package diagnose_test

import (
	"context"
	"fmt"
	"log"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
)

func ExampleDiagnose() {
	facts, err := input.Read(context.Background(), []string{"testdata/cases/06/0.log"}, input.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if found := diagnose.Diagnose(facts).Findings; len(found) > 0 && found[0].Location != nil {
		fmt.Println(found[0].Kind, "in", found[0].Location.Function)
	}
	// Output: large_allocation in example.com/beacon/framerelay/internal/wire.readFrame
}
