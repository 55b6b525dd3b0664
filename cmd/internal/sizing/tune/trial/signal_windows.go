package trial

// askToEnd reports that Windows has no way to.
func askToEnd(int) bool { return false }
