package install

import (
	"debug/elf"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// Warnings gives the reasons why another container might be unable to run the installed program.
func Warnings(program string) (warnings []string) {
	if isDynamic(program) {
		warnings = append(warnings, fmt.Sprintf(
			"%q is dynamically linked, so it will not start in an image without the same C library: build it with CGO_ENABLED=0", program))
	}
	if path, err := filepath.Abs(program); err == nil {
		if _, err := exec.LookPath(path); err != nil {
			warnings = append(warnings, fmt.Sprintf("%q cannot be run from there: use a volume that is not mounted noexec", program))
		}
	}
	return warnings
}

// isDynamic reports whether program is an ELF file that names a loader.
func isDynamic(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
