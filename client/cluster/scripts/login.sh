#!/bin/sh
# The login host's side of a login. The tunnel feeds /bin/sh with common.sh and this, and then calls
# the functions one at a time, waiting for each to print a marked line.

fail() {
	for line; do
		say "error $line"
	done
	say failed
	exit 1
}

# Verifies a tree's checksums, since scratch file systems delete files that they think unused.
is_intact() {
	(cd "$1" && b2sum -c B2SUMS) </dev/null >/dev/null 2>&1
}

# Fails if another user owns one of the directories, and so could put their own programs in it.
# Missing directories are created before the check, so that nobody can create them after it.
claim_directories() {
	(umask 077 && mkdir -p "$top/servers" "$top/blocks" "$top/files" "$top/runs") 2>/dev/null
	for directory in "$top" "$top/servers" "$top/blocks" "$top/files" "$top/runs" "$tree"; do
		case $(stat -L -c %u "$directory" 2>/dev/null) in
		"" | 0 | "$(id -u)") ;;
		*) fail "$directory belongs to another user, who could change what runs from it." \
			"Name a directory of your own with --remote-dir." ;;
		esac
	done
}

# Sets $top and $tree, and says "present", "missing", or "elsewhere" if this is not MACHINE.
# Usage: find_tree HASH DIRECTORY MACHINE    The last two may be empty.
find_tree() {
	if [ -n "$3" ] && [ "$3" != "$(uname -n)" ]; then
		say elsewhere
		exit 1
	fi
	check_machine
	case ${XDG_CACHE_HOME-} in
	/*) top=$XDG_CACHE_HOME/omp-remote ;;
	*) top=$HOME/.cache/omp-remote ;;
	esac
	case $2 in
	"") ;;
	/*) top=$2 ;;
	\~ | \~/*) top=$HOME${2#?} ;;
	*) top=$PWD/$2 ;;
	esac
	case $top in
	*[:\;]*) fail "libraries cannot be loaded from $top, because of the : or ; in its name." \
		"Name another directory with --remote-dir." ;;
	esac
	tree=$top/servers/$1
	claim_directories
	if is_intact "$tree"; then
		touch "$tree" 2>/dev/null
		say present
	else
		say missing
	fi
}

# Fails with the first useful line of $1. On a full disk, tar first reports only a short write.
fail_to_store() {
	fail "the server cannot be stored in $top:" \
		"$(printf '%s\n' "$1" | grep -v 'Wrote only' | sed -n '/./{p;q;}')" \
		"Make room there, or name another directory with --remote-dir."
}

# Unpacks the bundle from standard input. The tree appears atomically: runs may upload at once.
# Usage: receive SIZE
receive() {
	unpacked=$(umask 077 && mkdir -p "$top/servers" 2>&1 && mktemp -d "$tree.XXXXXX" 2>&1) ||
		fail_to_store "$unpacked"
	trap 'rm -rf "$unpacked"' EXIT
	trap 'exit 1' HUP PIPE TERM
	say send
	error=$(head -c "$1" | (cd "$unpacked" && tar -xzmof -) 2>&1) || fail_to_store "$error"
	is_intact "$unpacked" || fail_to_store "it was damaged on the way"
	if ! mv -T "$unpacked" "$tree" 2>/dev/null && ! is_intact "$tree"; then
		rm -rf "$tree"
		error=$(mv -T "$unpacked" "$tree" 2>&1) || is_intact "$tree" || fail_to_store "$error"
	fi
	rm -rf "$unpacked"
	trap - EXIT HUP PIPE TERM
	find "$top/servers" -mindepth 1 -maxdepth 1 -name "????????????????????????????????*" \
		-mtime +30 -exec test -f {}/B2SUMS \; -exec rm -rf {} + 2>/dev/null
	say present
}

check_agent() {
	agent=lib/omp-remote/cluster/omp-remote-login-agent
	check_runs "$tree" "$agent"
}

run_agent() {
	check_agent
	exec "$tree/$agent" "$@"
}

# Runs the login agent, from a login shell if necessary: many sites put Slurm on only that PATH.
run_agent_with_srun() {
	command -v srun >/dev/null && run_agent "$@"
	check_agent
	# shellcheck disable=SC2016 # for the other shell to expand
	exec "$(command -v bash || echo /bin/sh)" -lc 'exec "$0" "$@"' "$tree/$agent" "$@"
}
