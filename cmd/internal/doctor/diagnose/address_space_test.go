package diagnose

import "testing"

func TestAddressSpace(t *testing.T) {
	pasteCheck(t, []pasteCase{
		{"ulimit", "ulimit -v 2000000\n" + pasteFatal(4, 600, "main.add"), "address_space high"},
		{"a request that is large too", "ulimit -v 2000000\n" + pasteFatal(300, 500, "main.add"), "address_space medium"},
		{"32 bits", pasteFatal(4, 3000, "main.add") + "runtime.goexit()\n\truntime/asm_386.s:9 +0x1\n", "address_space high"},
		{"overcommit", pasteFatal(64, 200, "main.add") + "CommitLimit: 1000000 kB\nCommitted_AS: 900000 kB\n", "address_space high"},
	})
}
