package bytesize

import (
	"math"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for want, spellings := range map[int64][]string{
		512 * MiB: {"512MiB", "512Mi", "512m", "512 MiB", "512mib", "512MIB", "536870912", "536870912B", "536870912 bytes",
			"536,870,912", "536.870.912", "536_870_912", "536 870 912", "524288k", "0.5GiB", ".5Gi", "0,500GiB", "+512m",
			"\ufeff512MiB\r\n", ` "512MiB" `, "512\u00a0MiB"},
		512_000_000: {"512M", "512 MB", "512mb", "512e6", "512E6", "0.512G", "512000K"},
		1536 * MiB:  {"1.5GiB", "1,5GiB", "1,50 Gi", "1.5g", "1 536 MiB"},
		2300000000:  {"2.3GB"},
		0:           {"0", "0MiB"},
		Max:         {"1PiB"},
	} {
		for _, text := range spellings {
			if got, err := Parse(text); got != want || err != nil {
				t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
			}
		}
	}
}

func TestParseSaysWhy(t *testing.T) {
	for want, texts := range map[string][]string{
		"write 1024 or 1.024": {"1,024MiB", "1,024"},
		"negative":            {"-1", "-5MiB"},
		"above 1 PiB":         {"2PiB", "1EiB", "99999999999999999999999", "1e999"},
		"fraction of a byte":  {"1.5"},
		"unit":                {"512 megs", "5x", "1MiBs", "5İ"},
		"number":              {"", "MiB", "lots", "NaN", "Inf", "0x10", "1.2.3", "1,2,3", "5 5", "80%", "++5", "1GiB 5MiB"},
		"too long":            {strings.Repeat("1", 1<<20)},
	} {
		for _, text := range texts {
			if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 200 {
				t.Errorf("Parse(%.20q) gives %.200v; want a short error with %q", text, err, want)
			}
		}
	}
}

func TestParseAmount(t *testing.T) {
	for text, want := range map[string]int64{"80%": 800, " 80 % ": 800, "12,5%": 125, "100%": 1000, "0%": 0, "0": 0, "1k": 1024} {
		if amount, err := ParseAmount(text); err != nil || !amount.Set || amount.Of(1000) != want {
			t.Errorf("ParseAmount(%q) = %+v, %v; want %d of 1000", text, amount, err, want)
		}
	}
	for _, text := range []string{"101%", "-1%", "%", "80%%", "many%", "5MiB%", "x"} {
		if amount, err := ParseAmount(text); err == nil || amount.Set {
			t.Errorf("ParseAmount(%q) = %+v, want an error", text, amount)
		}
	}
}

func TestFormat(t *testing.T) {
	for size, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1536: "1.5 KiB", MiB - 1: "1 MiB", 26843545: "25.6 MiB",
		500_000_000: "477 MiB", -3 * GiB: "-3 GiB", math.MaxInt64: "8 EiB", math.MinInt64: "-8 EiB"} {
		if got := Format(size); got != want {
			t.Errorf("Format(%d) = %q, want %q", size, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"512MiB", "1,5 GB", "1,024m", "80%", "129e6", "1 048 576"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := ParseAmount(text)
		if err != nil {
			return
		}
		size := amount.Of(GiB)
		again, err := Parse(Format(size))
		if size < 0 || size > Max || err != nil || math.Abs(float64(again-size)) > float64(size)/200+1 {
			t.Errorf("%q is %d, printed as %q and read back as %d, %v", text, size, Format(size), again, err)
		}
	})
}
