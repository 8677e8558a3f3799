#!/bin/sh
# Gathers what a node needs to run this installation's server: its programs and backends, the
# scripts, and a spare copy of each library that they use, other than the C library's own.
#
# Usage: pack.sh name       prints a hash of it all
#        pack.sh archive    prints it as a compressed tar file
set -eu
export LC_ALL=C
unset LD_PRELOAD TAR_OPTIONS

private=lib/omp-remote
prefix=${0%/"$private"/cluster/*}
bundle=$(mktemp -d)
trap 'rm -rf "$bundle"' EXIT
trap 'exit 1' PIPE TERM
cd "$bundle"

# Prints "NAME PATH" for each library. The host backend opens libomp by itself.
libraries() {
	for file in bin/* "$private"/*.so "$private"/omp-remote-worker "$private"/cluster/*-agent; do
		LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libomp.so.5 \
			/lib64/ld-linux-x86-64.so.2 "$prefix/$file" 2>/dev/null || true
	done | sed -n 's|^[[:space:]]*\([^ /]*\) => \(/.*\) (0x[0-9a-f]*)$|\1 \2|p' | sort -u -k 1,1
}

if [ ! -x "$prefix/bin/omp-remoted" ] || [ ! -x "$prefix/$private/omp-remote-worker" ]; then
	echo "the installation in $prefix has no server to upload; reinstall it" >&2
	exit 1
fi
mkdir -p bin "$private/cluster" "$private/spare"
ln -s "$prefix/bin/omp-remoted" bin
ln -s "$prefix/$private/omp-remote-worker" "$prefix/$private"/backend-*.so "$private"
for file in omp-remote-login-agent common.sh node.sh; do
	ln -s "$prefix/$private/cluster/$file" "$private/cluster"
done
libraries | while read -r name path; do
	case ${name%%.so*} in
	libc | libm | libdl | libpthread | librt | libresolv | libutil | libmvec | libanl) ;;
	*) mkdir "$private/spare/$name" && ln -s "$path" "$private/spare/$name/$name" ;;
	esac
done
find bin lib -type l | sort | xargs b2sum >B2SUMS

case $1 in
name) b2sum <B2SUMS ;;
archive) tar -czhf - --hard-dereference B2SUMS bin lib ;;
esac
