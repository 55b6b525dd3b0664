package importer_test

import (
	"fmt"

	"github.com/headroom/headroom/share/internal/importer"
)

func ExampleReport() {
	fmt.Print(importer.Report{Copied: 7, Bytes: 1760518, OwnerOnly: 1, GuestLinks: 2})
	// Output:
	// Files copied and verified: 7 (1760518 bytes)
	//   of them for the owner only: 1
	// Guest links copied: 2
}
