// Command governed links the library's governor, and has yet to start it.
package main

import (
	"fmt"

	"github.com/headroom/headroom"
)

func main() {
	fmt.Println("ready")
	if _, err := fmt.Scanln(); err == nil {
		headroom.Start(headroom.Options{})
	}
}
