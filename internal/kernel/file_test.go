package kernel

import (
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func ExampleScan() {
	fields := []Field{{Key: "MemTotal"}, {Key: "anon"}, {Key: "absent"}}
	err := Scan([]byte("MemTotal:   8 kB\nanon_thp 5\nanon 0\nName:\tany text\n"), fields)
	fmt.Println(fields, err)
	// Output: [{MemTotal 8192 true} {anon 0 true} {absent 0 false}] <nil>
}

func TestReadGivesThePresentTextOfAnyLength(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, length := range []int{0, 2047, 2048, 2049, 100_000, 5} {
		want := strings.Repeat("x", length)
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := file.Read(); string(got) != want || err != nil {
			t.Errorf("got %d bytes, %v; want %d", len(got), err, length)
		}
	}
	if err := readOnce(filepath.Dir(path), true, func([]byte) error { return nil }); err == nil {
		t.Error("a directory was read")
	}
}

func FuzzParseNumber(f *testing.F) {
	for _, seed := range []string{"0", "max", " 12\r\n", "9223372036854775807", "9223372036854775808", "-1", "1 2", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := ParseNumber([]byte(text))
		text = strings.TrimSpace(text)
		want, wantOK := new(big.Int).SetString(text, 10)
		wantOK = wantOK && !strings.ContainsAny(text, "+-")
		if strings.EqualFold(text, "max") || wantOK && !want.IsInt64() {
			want, wantOK = big.NewInt(Unlimited), true
		}
		if ok != wantOK || ok && got != want.Int64() {
			t.Errorf("%q: got %d, %v; want %v, %v", text, got, ok, want, wantOK)
		}
	})
}

func FuzzScan(f *testing.F) {
	f.Add("anon 4096\nanon: 99999999999999999999 kB\nanon")
	f.Fuzz(func(t *testing.T, text string) {
		fields := []Field{{Key: "anon"}}
		if err := Scan([]byte(text), fields); err == nil && (fields[0].Value < 0 || fields[0].Value > MaxFigure) {
			t.Errorf("%q gives %+v", text, fields[0])
		}
	})
}
