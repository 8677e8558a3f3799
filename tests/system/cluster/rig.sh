#!/usr/bin/env bash
# A cluster with a real sshd and a two-node Slurm, and a client's network that leads to it. Run it
# as PID 1 of new mount, network, PID, UTS, IPC and cgroup namespaces. It lasts until standard input
# ends.
#
# Usage: rig.sh DIR DAEMONS OUTSIDE
#
# DAEMONS holds their unpacked packages. OUTSIDE names the machine's own mount namespace.
set -euo pipefail
rig=$1 daemons=$2 outside=$3
PATH=/usr/sbin:/usr/bin
if ((BASHPID != 1)) || [[ $outside != mnt:* || $outside == "$(readlink /proc/self/ns/mnt)" ]] ||
	grep -q ' shared:' /proc/self/mountinfo; then
	echo "$0: refusing to run where mounts would reach the machine" >&2
	exit 1
fi

# Usage: overlay DIR [HIDDEN]...    Lets a directory be changed for this mount namespace only.
# Files are hidden by whiteouts in the upper layer, so no command ever deletes the machine's.
overlay() {
	local layers file
	layers=$(mktemp -d -p /run)
	mkdir "$layers"/{upper,work}
	for file in "${@:2}"; do
		mknod "$layers/upper/${file##*/}" c 0 0
	done
	mount -t overlay -o "lowerdir=$1,upperdir=$layers/upper,workdir=$layers/work" overlay "$1"
}

make_files() {
	mount -t tmpfs -o mode=755 tmpfs /run
	mount -t tmpfs tmpfs /dev/shm
	mount -t tmpfs -o ro tmpfs /sys/fs/cgroup
	for directory in /usr/bin /usr/sbin; do
		mount -t overlay -o "lowerdir=$daemons$directory:$directory" overlay "$directory"
	done
	overlay /etc
	getent passwd sshd >/dev/null || useradd --system --no-log-init --home-dir /run/sshd sshd
	mkdir "$rig"/{noexec,small,login-only} /run/{sshd,munge,slurm}
	mount -t tmpfs -o noexec tmpfs "$rig/noexec"
	mount -t tmpfs -o size=1m tmpfs "$rig/small"
	mount -t tmpfs tmpfs "$rig/login-only"
}

make_network() {
	hostname login
	printf '127.0.0.1 localhost\n10.0.0.1 login\n10.0.1.1 gpu1\n10.0.1.2 gpu2\n' >/etc/hosts
	ip link set lo up
	ip address add 10.0.1.1/32 dev lo
	ip address add 10.0.1.2/32 dev lo
	ip netns add client
	ip link add outside type veth peer name wifi netns client
	ip address add 10.0.0.1/24 dev outside
	ip link set outside up
	ip -n client address add 10.0.0.2/24 dev wifi
	ip -n client link set wifi up
	ip -n client link set lo up
}

# Usage: on_bare_machine NAME COMMAND...    It lacks most of the libraries that the server needs.
on_bare_machine() {
	local libraries=/usr/lib/x86_64-linux-gnu
	hostname "$1"
	overlay "$libraries" \
		"$libraries"/lib{zmq,sodium,pgm,norm,protobuf-c,omp,stdc++,ffi,seccomp,microhttpd}[.-]*
	[[ $1 == login ]] || umount "$rig/login-only"
	exec "${@:2}"
}

start_machine() {
	rig=$rig unshare --mount --uts bash -euc "$(declare -f); on_bare_machine \"\$@\"" - "$@"
}

# Port 22 forwards nothing and allows one session for each login; 2222 is a jump host.
start_sshd() {
	ssh-keygen -q -t ed25519 -N '' -f "$rig/host_key"
	cat >/etc/ssh/sshd_config <<-END
		HostKey $rig/host_key
		Port 22
		Port 2222
		UsePAM no
		PermitUserEnvironment yes
		StrictModes no
		MaxSessions 1
		Match LocalPort 22
			DisableForwarding yes
	END
	start_machine login /usr/sbin/sshd -E "$rig/sshd.log"
}

start_slurm() {
	mkdir -p /etc/slurm
	cat >/etc/slurm/slurm.conf <<-END
		ClusterName=rig
		SlurmctldHost=login
		SlurmUser=root
		StateSaveLocation=/run/slurm
		SlurmdSpoolDir=/run/slurm/%n
		SlurmdPidFile=/run/slurm/%n.pid
		SlurmdLogFile=$rig/%n.log
		SlurmctldLogFile=$rig/slurmctld.log
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SlurmdParameters=config_overrides
		GresTypes=gpu
		NodeName=gpu1 Port=17001 CPUs=2 Gres=gpu:4
		NodeName=gpu2 Port=17002 CPUs=2 Gres=gpu:4
		PartitionName=gpu Nodes=ALL Default=YES State=UP
	END
	# The machine's cgroups are hidden, so slurmd cannot detect their version. It uses none.
	echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
	echo 'Name=gpu File=/run/slurm/card[0-3]' >/etc/slurm/gres.conf
	for card in /run/slurm/card{0..3}; do
		mknod "$card" c 1 3
	done
	mungekey --create --keyfile /run/munge/key
	munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
	slurmctld
	for node in gpu1 gpu2; do
		mkdir "/run/slurm/$node"
		start_machine "$node" slurmd -N "$node"
	done
}

make_files
make_network
start_sshd
start_slurm
echo ready
# Waiting for a child, bash also reaps the orphans.
cat >/dev/null
