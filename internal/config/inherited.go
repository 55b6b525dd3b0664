package config

// MarkerVariable is set by `headroom run` to the very text that it put in GOMEMLIMIT. While the two are equal the
// setting is ours; anyone who changes GOMEMLIMIT further down the process tree makes it theirs.
const MarkerVariable = "HEADROOM_RUN_GOMEMLIMIT"

// UsersMemoryLimit returns the GOMEMLIMIT that the user set, or "" if there is none or `headroom run` set it.
func UsersMemoryLimit(getenv func(string) string) string {
	if value := getenv("GOMEMLIMIT"); value != getenv(MarkerVariable) {
		return value
	}
	return ""
}
