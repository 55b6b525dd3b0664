package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/sizing/budget"
	"github.com/headroom/headroom/cmd/internal/sizing/load"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// A loadOutput is all that "headroom load" prints.
type loadOutput struct {
	load.Result
	Warnings []string        `json:"warnings"`
	Budget   *budget.Outcome `json:"budget,omitempty"`
	Doctor   json.RawMessage `json:"doctor,omitempty"`

	diagnosis *report.Diagnosis
}

func (o *loadOutput) diagnose(cmd *cobra.Command, limit int64) error {
	facts, err := input.Read(cmd.Context(), o.Profiles.Evidence, input.Options{Limit: limit})
	if err != nil {
		return err
	}
	diagnosis := report.Of(facts)
	if err := diagnosis.WriteProblems(cmd.ErrOrStderr()); err != nil {
		return err
	}
	if !facts.Usable() {
		return errors.New("no profile was captured, so there is no verdict")
	}
	var text bytes.Buffer
	err = diagnosis.WriteJSON(&text)
	o.Doctor, o.diagnosis = text.Bytes(), &diagnosis
	return err
}

func (o *loadOutput) write(w io.Writer, asJSON bool) error {
	if asJSON {
		return tty.WriteJSON(w, o)
	}
	err := o.WriteText(w)
	if o.Budget != nil {
		_, errBudget := fmt.Fprint(w, "\n", o.Budget)
		err = errors.Join(err, errBudget)
	}
	if o.diagnosis != nil {
		fmt.Fprintln(w)
		err = errors.Join(err, o.diagnosis.WriteText(w, tty.StyleFor(w, os.Getenv)))
	}
	return err
}
