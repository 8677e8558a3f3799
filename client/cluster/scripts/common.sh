#!/bin/sh
# Functions that login.sh and node.sh share. Each defines `fail`, which takes a message's lines.

# Prints a marked line for the tunnel or the login agent, after ending any unfinished line.
say() {
	printf '\nomp-remote-says %s\n' "$*"
}

check_machine() {
	machine=$(uname -sm)
	[ "$machine" = "Linux x86_64" ] ||
		fail "it is a $machine machine, and omp-remote runs on Linux x86_64 only"
}

# Adds the spare libraries of the tree to LD_LIBRARY_PATH: all of them, or those that the machine
# lacks. The machine's own are preferred, since a GPU's driver may need a later libstdc++.
# Usage: use_spares TREE all|lacking
use_spares() {
	names=$(cd "$1/lib/omp-remote/spare" && echo *)
	report=$(LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=$names /bin/sh </dev/null 2>&1)
	for name in $names; do
		case $2:$report in
		all:* | *"'$name'"*)
			export LD_LIBRARY_PATH="$1/lib/omp-remote/spare/$name${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
			;;
		esac
	done
}

# Adds the spare libraries that the program needs, or fails if it still cannot run.
# Usage: make_runnable TREE PROGRAM
make_runnable() {
	for which in lacking all; do
		use_spares "$1" "$which"
		error=$(LC_ALL=C "$1/$2" --version </dev/null 2>&1) && return
	done
	error=$(printf '%s\n' "$error" | head -n 1)
	case $error in
	*GLIBC_*)
		fail "its C library ($(getconf GNU_LIBC_VERSION)) is too old for this build:" \
			"$error" "Use an omp-remote that was built on a system as old as that one."
		;;
	*"Permission denied"* | *"failed to map segment"*)
		fail "programs may not run from $1, as on a noexec file system." \
			"Name another directory with --remote-dir."
		;;
	*) fail "it cannot run this build of omp-remote:" "$error" ;;
	esac
}
