# The repository's modules, for the scripts beside this file. They source it in the repository's root.

root=github.com/headroom/headroom
libraries=(httpcompress otelmetrics prommetrics)
published=(cmd "${libraries[@]}")
# The rest of go.work. These run only in a clone, and replace what they take from it.
mapfile -t unpublished < <(sed -n 's|^\t\./||p' go.work | grep -vxF "${published[@]/#/-e}")

# pin_of MODULE prints the version of the root that it requires.
pin_of() { sed -n "s|^\(require\)\?[[:space:]]*$root \(v[^ ]*\).*|\2|p" "$1/go.mod"; }

# set_root_sums MODULE LINES puts the root's hashes into its go.sum, in go's order.
set_root_sums() {
	local others
	others=$(grep -v "^$root " "$1/go.sum" || true)
	printf '%s\n' "$others" "$2" | grep . | LC_ALL=C sort --stable --key 1,1 >"$1/go.sum"
}

# serve_from DIR has the go command take that repository for the root's URL. Git may then open nothing but files.
serve_from() {
	export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$1.insteadOf GIT_CONFIG_VALUE_0=https://$root GIT_ALLOW_PROTOCOL=file
	export GONOPROXY=$root GONOSUMDB=$root
}
