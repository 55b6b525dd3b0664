package main

import (
	"database/sql"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestImportScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/import",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// sql DATABASE FILE runs the statements in FILE.
			"sql": func(ts *testscript.TestScript, _ bool, args []string) {
				db, err := sql.Open("sqlite", ts.MkAbs(args[0]))
				ts.Check(err)
				_, err = db.Exec(ts.ReadFile(args[1]))
				ts.Check(err)
				ts.Check(db.Close())
			},
		},
	})
}
