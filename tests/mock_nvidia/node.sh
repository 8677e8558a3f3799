#!/usr/bin/env bash
# Makes this mount namespace look like a node with NVIDIA GPUs, and preloads the mock in it.
#
# Usage: node.sh MOCK GPUS LOG OUTSIDE    OUTSIDE names the machine's own mount namespace.
set -euo pipefail
mock=$1 gpus=$2 log=$3 outside=$4
driver_major=195 # fixed in libcuda
uvm_major=300    # any that Linux never hands out
if [[ $outside != mnt:* || $outside == "$(readlink /proc/self/ns/mnt)" ]] ||
	grep -q ' shared:' /proc/self/mountinfo; then
	echo "$0: refusing to run where mounts would reach the machine" >&2
	exit 1
fi
umask 022

make_dev() {
	local device
	mount -t tmpfs -o mode=755 none /dev
	mkdir -m 1777 /dev/shm
	mkdir /dev/char
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	for device in null:3 zero:5 full:7 random:8 urandom:9; do
		mknod -m 666 "/dev/${device%:*}" c 1 "${device#*:}"
	done
	mknod -m 666 /dev/nvidiactl c "$driver_major" 255
	mknod -m 666 /dev/nvidia-uvm c "$uvm_major" 0
	mknod -m 666 /dev/nvidia-uvm-tools c "$uvm_major" 1
	for ((gpu = 0; gpu < gpus; gpu++)); do
		mknod -m 666 "/dev/nvidia$gpu" c "$driver_major" "$gpu"
	done
	touch /dev/nvidia-mock-log
	mount --bind -- "$log" /dev/nvidia-mock-log
}

# What libcuda reads to see that the modules are loaded and the device files are right.
make_proc_and_sys() {
	local module
	mount -t tmpfs -o mode=755 none /proc/driver
	sed "/^Character devices:/a $driver_major nvidia\n$uvm_major nvidia-uvm" /proc/devices \
		>/proc/driver/devices
	mount --bind /proc/driver/devices /proc/devices
	for ((gpu = 0; gpu < gpus; gpu++)); do
		mkdir -p "/proc/driver/nvidia/gpus/0000:0$((gpu + 1)):00.0"
	done
	printf '%s\n' 'ModifyDeviceFiles: 1' 'DeviceFileUID: 0' 'DeviceFileGID: 0' \
		"DeviceFileMode: $((0666))" >/proc/driver/nvidia/params
	mount -t tmpfs -o mode=755 none /sys/module
	for module in nvidia nvidia_uvm; do
		mkdir "/sys/module/$module"
		echo live >"/sys/module/$module/initstate"
	done
}

# Not with LD_PRELOAD, which the server drops from its workers' environment.
preload_mock() {
	mkdir -p /dev/.etc/{upper,work}
	mount -t overlay -o lowerdir=/etc,upperdir=/dev/.etc/upper,workdir=/dev/.etc/work none /etc
	cp "$mock" /etc/libmocknv.so
	echo /etc/libmocknv.so >/etc/ld.so.preload
}

make_dev
make_proc_and_sys
preload_mock
