package workload

import "database/sql"

var sqliteTable = Workload{
	Name:   "sqlite",
	About:  "80 MiB of heap beside an in-memory SQLite table that grows to 120 MiB, through cgo",
	Kind:   Rescue,
	Limit:  outsideLimit,
	SQLite: true,
	run:    runSQLite,
}

func runSQLite(p *process) error {
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would get a database of its own
	if _, err := db.Exec("CREATE TABLE pieces (id INTEGER PRIMARY KEY, body BLOB)"); err != nil {
		return err
	}
	store := func(i int, piece []byte) error {
		_, err := db.Exec("INSERT INTO pieces VALUES (?, ?)", i, piece)
		return err
	}
	load := func(i int) (piece []byte, err error) {
		err = db.QueryRow("SELECT body FROM pieces WHERE id = ?", i).Scan(&piece)
		return piece, err
	}
	return serveWhileStoring(p, store, load)
}
