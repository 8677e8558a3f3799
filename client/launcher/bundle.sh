#!/bin/sh
# Turns the installed tree in the current directory into a bundle, which runs on any x86_64 Linux
# with glibc 2.28 or later. It adds symbolic links, for the caller to follow:
#
#   NAME, .NAME                        the launcher, and the program NAME that it starts
#   lib/omp-remote/bundled/            each library that the programs and backends need, except:
#   .../bundled/glibc-VERSION/         the C library, with its loader
#   .../bundled/libstdc++-VERSION/     the C++ library
#
# Usage: bundle.sh
set -eu
export LC_ALL=C
unset LD_PRELOAD

private=lib/omp-remote
bundled=$private/bundled
loader=/lib64/ld-linux-x86-64.so.2
# Parts of glibc that a driver or a look-up may load. Each works only with its own libc.so.6.
glibc_parts="libanl.so.1 libdl.so.2 libm.so.6 libmvec.so.1 libnss_compat.so.2 libnss_dns.so.2
	libnss_files.so.2 libpthread.so.0 libresolv.so.2 librt.so.1 libutil.so.1"

programs() {
	find bin "$private" -name 'omp-remote*' ! -type d
}

# Prints "NAME PATH" for each library. The host backend opens libomp by itself.
libraries() {
	for file in $(programs) "$private"/backend-*.so; do
		LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libomp.so.5 "$loader" "./$file" 2>/dev/null || true
	done | sed -n 's|^[[:space:]]*\([^ /]*\) => \(/.*\) (0x[0-9a-f]*)$|\1 \2|p' | sort -u -k 1,1
}

path_of() {
	printf '%s\n' "$needed" | sed -n "s|^$1 ||p"
}

needed=$(libraries)
libc=$(path_of libc.so.6)
cxx=$(readlink -f "$(path_of libstdc++.so.6)" || true)
c_directory=$bundled/$(getconf GNU_LIBC_VERSION | tr ' ' -)
cxx_directory=$bundled/libstdc++-${cxx##*.so.}

mkdir -p "$c_directory" "$cxx_directory"
ln -s "$loader" "$libc" "$c_directory"
for name in $glibc_parts; do
	[ ! -e "${libc%/*}/$name" ] || ln -s "${libc%/*}/$name" "$c_directory"
done
printf '%s\n' "$needed" | while read -r name path; do
	case $name in
	libstdc++.so.6 | libgcc_s.so.1) ln -s "$path" "$cxx_directory/$name" ;;
	*) [ -e "$c_directory/$name" ] || ln -s "$path" "$bundled/$name" ;;
	esac
done
for program in $(programs); do
	mv "$program" "${program%/*}/.${program##*/}"
	ln -s "${0%/*}/launcher" "$program"
done
