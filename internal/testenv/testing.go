package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// NeedDocker returns the [Docker] back end for a test, which should be named
// TestReal... so that CI can select it. The test is skipped unless
// HEADROOM_TEST_LIMITS=1; with that set, a missing Docker fails it.
func NeedDocker(t testing.TB) Backend {
	t.Helper()
	return need(t, "Docker", Docker)
}

// NeedQEMU is like [NeedDocker] for the [QEMU] back end.
func NeedQEMU(t testing.TB) Backend {
	t.Helper()
	return need(t, "QEMU", QEMU)
}

func need(t testing.TB, name string, open func() (Backend, error)) Backend {
	t.Helper()
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skipf("needs a real limit from %s: set HEADROOM_TEST_LIMITS=1", name)
	}
	backend, err := open()
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

// NeedGo skips a test where there is no go command, as in the emulated machine of .ci/test-386.
func NeedGo(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
}

// MustBuild is [Build] for a test, which it ends on an error.
func MustBuild(t testing.TB, pkg string) string {
	t.Helper()
	NeedGo(t)
	binary, err := Build(pkg)
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// MustRun runs spec for a test, which it ends if the rig itself fails.
func MustRun(t testing.TB, backend Backend, spec Spec) Result {
	t.Helper()
	res, err := backend.Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return res
}
