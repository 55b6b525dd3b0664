package demo

import "fmt"

// The subject gets the demo's settings in place of the user's.
func Example_environment() {
	fmt.Println(subjectEnv([]string{"PATH=/bin", "GOGC=off", "HEADROOM_RESERVE=50%"}, "observe", "recordings"))
	// Output: [PATH=/bin HEADROOM=observe HEADROOM_LIMIT=134217728 HEADROOM_DIR=recordings]
}
