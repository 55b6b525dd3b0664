package install_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/headroom/headroom/cmd/internal/run/install"
)

func ExampleCopy() {
	dir, err := os.MkdirTemp("", "bin")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, err := install.Self()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(install.Copy(self, filepath.Join(dir, "program")))
	fmt.Println(install.Copy(self, filepath.Join(dir, "program")))
	// Output:
	// true <nil>
	// false <nil>
}
