package probe

import "testing"

func FuzzPages(f *testing.F) {
	f.Add("go_memstats_sys_bytes 9e6\ngo_memstats_heap_alloc_bytes 1e6\ngo_memstats_heap_released_bytes 1e7\nprocess_resident_memory_bytes 2e7\n")
	f.Add(`{"memstats": {"Sys": 9000000, "HeapAlloc": 1000000, "HeapReleased": 1}}`)
	f.Add("<tr><td>12</td><td><a href='goroutine?debug=1'>")
	f.Fuzz(func(t *testing.T, body string) {
		for _, p := range []page{{parse: parseRuntime}, {parse: parseDebug}} {
			r, ok := p.parse([]byte(body))
			if s := r.Sample; ok && min(s.Go, s.Unsplit, s.Heap, s.Mapped, s.Use()) < 0 {
				t.Errorf("a negative size: %+v", r)
			}
		}
	})
}
