#!/usr/bin/env bash
# Runs an OpenCL program against a new PoCL-Remote server on loopback.
#
# Usage: peer.sh PREFIX PROGRAM [ARGUMENT...]    PREFIX is where PoCL is installed.
set -euo pipefail

# pocld listens on every address, so it gets a network that has only loopback.
if (($$ != 1)); then
	exec unshare --map-root-user --net --pid --fork --kill-child "$0" "$@"
fi
prefix=$1 port=10998
export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors PATH=$PATH:/usr/sbin
ip link set lo up
POCL_DEVICES=cpu "$prefix/bin/pocld" --address 127.0.0.1 --port "$port" >&2 &
until [[ $(ss -Hltn "sport = $((port + 1))") ]]; do
	kill -0 $!
	sleep 0.01
done

# The client hangs unless its standard input is an idle pipe.
POCL_DEVICES=remote POCL_REMOTE0_PARAMETERS=127.0.0.1:$port/0 "${@:2}" < <(sleep infinity)
