package diagnose_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

var keepScrapes = flag.Bool("keep-scrapes", false, "write what TestRealScrapes captures to testdata/scrapes")

func TestRealScrapes(t *testing.T) {
	docker := testenv.NeedDocker(t)
	program := testenv.MustBuild(t, "github.com/headroom/headroom/prommetrics/internal/scraped")
	for _, c := range scrapeCases {
		t.Run(c.way, func(t *testing.T) {
			result := testenv.MustRun(t, docker, testenv.Spec{
				Command: []string{"/scraped", c.way}, Mounts: map[string]string{"/scraped": program},
				Env: c.env, Limit: scrapeLimit, Tmpfs: []string{"/tmp"}, Disk: true,
			})
			if !result.OK() {
				t.Fatal(result)
			}
			c.check(t, result.Stdout)
			if *keepScrapes {
				samples := linesOf(result.Stdout, "go_", "headroom_", "process_")
				if err := os.WriteFile(filepath.Join("testdata", "scrapes", c.way+".txt"), []byte(samples), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
