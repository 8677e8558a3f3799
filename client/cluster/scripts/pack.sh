#!/bin/sh
# Gathers what a node needs to run this installation's server, as a bundle (see bundle.sh).
#
# Usage: pack.sh name [with-client]       prints a hash of it all
#        pack.sh archive [with-client]    prints it as a compressed tar file
#
# with-client adds what a program needs to run on the node too.
set -eu
export LC_ALL=C
unset LD_PRELOAD TAR_OPTIONS

private=lib/omp-remote
prefix=${0%/"$private"/cluster/*}
bundle=$(mktemp -d)
trap 'rm -rf "$bundle"' EXIT
trap 'exit 1' PIPE TERM
cd "$bundle"

# Links to a file of the installation. If that is a launcher, also to the program that it starts.
add() {
	ln -s "$prefix/$1" "$1"
	hidden=${1%/*}/.${1##*/}
	[ ! -e "$prefix/$hidden" ] || ln -s "$prefix/$hidden" "$hidden"
}

write_checksums() {
	find -L bin lib -type f | sort | xargs b2sum >B2SUMS
}

# Debug information is a sixth of the upload. Only a build from source has any, and it has strip.
strip_copies() {
	command -v strip >/dev/null || return 0
	find bin lib -type l \( -name '.omp-remote*' -o -name 'backend-*' \) | while read -r file; do
		strip --strip-debug -o stripped "$file"
		mv stripped "$file"
	done
}

if [ ! -x "$prefix/bin/omp-remoted" ] || [ ! -x "$prefix/$private/omp-remote-worker" ]; then
	echo "the installation in $prefix has no server to upload; reinstall it" >&2
	exit 1
fi
mkdir -p bin "$private/cluster"
ln -s "$prefix/$private"/backend-*.so "$private"
for file in bin/omp-remoted "$private/omp-remote-worker" "$private/cluster/omp-remote-login-agent" \
	"$private/cluster/common.sh" "$private/cluster/node.sh"; do
	add "$file"
done
if [ "${2-}" = with-client ]; then
	ln -s "$prefix/$private"/libomptarget-remote.so "$prefix/$private"/libomr-stub-*.so "$private"
	for program in omp-remote-link omp-remote-reporter omp-remote-symbolizer \
		cluster/omp-remote-runner; do
		add "$private/$program"
	done
fi
if [ -d "$prefix/$private/bundled" ]; then
	add "$private/bundled"
else
	/bin/sh "$prefix/$private/bundle.sh"
fi

case $1 in
name) write_checksums && b2sum <B2SUMS ;;
archive)
	strip_copies
	write_checksums
	tar -czhf - --hard-dereference B2SUMS bin lib
	;;
esac
