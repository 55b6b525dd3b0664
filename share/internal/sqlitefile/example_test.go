package sqlitefile_test

import (
	"fmt"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

func ExampleURI() {
	fmt.Println(sqlitefile.URI("/data/what?.db", "mode=ro"))
	// Output: file:///data/what%3F.db?mode=ro
}
