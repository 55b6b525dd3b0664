package record

import (
	"fmt"
	"os"
)

// checkFolder makes dir, and tries whether it can be written.
func checkFolder(dir string) error {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		var file *os.File
		if file, err = os.CreateTemp(dir, ".trial-*"); err == nil {
			file.Close()
			err = os.Remove(file.Name())
		}
	}
	if err != nil {
		return fmt.Errorf("cannot record: %w; give a folder that can be written", err)
	}
	return nil
}
