#!/usr/bin/env bash
# A Slurm cluster of this one host, for tests. It listens on 127.0.0.1 only.
set -euo pipefail

root="$(cd "$(dirname "$0")/.." && pwd)"
# munge wants a folder that only root can write, all the way up, and a short path to its socket.
home="${MYRIAD_SLURM:-/run/myriad-slurm}"
port="${MYRIAD_SLURM_PORT:-26817}"
# Without this, every Slurm command would look for a controller through DNS.
export SLURM_CONF="$home/slurm.conf"
export PATH="$PATH:/usr/sbin"

usage() {
    cat <<'END'
usage: tools/slurm.sh install          install Debian's Slurm and munge, if they are missing
       tools/slurm.sh start | stop     start the cluster; stop it and remove its state
       tools/slurm.sh run COMMAND...   start it, run a command with SLURM_CONF set, and stop it

The daemons need root. Their files go in /run/myriad-slurm, or in the folder that MYRIAD_SLURM
names, and they take two ports from 26817, or from MYRIAD_SLURM_PORT.
END
}

# shellcheck source=tools/system.sh
source "$root/tools/system.sh"

install() {
    for program in slurmctld slurmd sbatch munged; do
        command -v "$program" >/dev/null || {
            install_debian slurmctld slurmd slurm-client munge
            return
        }
    done
}

configure() {
    as_root mkdir -p -m 755 "$home" "$home/state" "$home/spool"
    as_root mungekey --create --force --keyfile "$home/munge.key"
    as_root tee "$SLURM_CONF" >/dev/null <<END
ClusterName=myriad
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$home/munge.socket,cred_expire=5
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
END
}

# A daemon binds to the address of its host's name, so it is given a host of its own, `localhost`.
daemon() {
    as_root env SLURM_CONF="$SLURM_CONF" PATH="$PATH" unshare --uts sh -c 'hostname localhost && exec "$0"' "$1"
}

# Retries a command for up to half a minute.
eventually() {
    for _ in $(seq 150); do
        "$@" && return
        sleep 0.2
    done
    return 1
}

is_idle() { [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; }
is_empty() { [ -z "$(squeue --noheader 2>/dev/null)" ]; }
has_ended() { ! grep -qs '^State:[[:space:]]*[^Z[:space:]]' "/proc/$1/status"; }

# The kernel lists each listening socket as its address and port in hexadecimal, in state 0A.
is_on_loopback() {
    [ "$(awk -v port="$(printf ':%04X' "$1")" '$4 == "0A" && $2 ~ port "$" { print $2 }' /proc/net/tcp*)" = "$(printf '0100007F:%04X' "$1")" ]
}

start() {
    [ ! -e "$SLURM_CONF" ] || fail "a cluster has been started in $home; run: tools/slurm.sh stop"
    trap stop EXIT
    configure
    as_root munged --key-file "$home/munge.key" --socket "$home/munge.socket" \
        --pid-file "$home/munged.pid" --log-file "$home/munged.log" --seed-file "$home/munge.seed"
    daemon slurmctld
    daemon slurmd
    eventually is_idle || fail "the cluster did not come up: $(as_root tail "$home"/slurm*.log)"
    is_on_loopback "$port" && is_on_loopback $((port + 1)) || fail "a daemon is not bound to 127.0.0.1"
    trap - EXIT
}

stop() {
    [ -e "$SLURM_CONF" ] || return 0
    grep -qx ClusterName=myriad "$SLURM_CONF" || fail "$home holds a cluster that this did not start"
    if [ -e "$home/slurmctld.pid" ]; then
        as_root env SLURM_CONF="$SLURM_CONF" scancel --partition=main || true
        eventually is_empty || true
    fi
    for name in slurmd slurmctld munged; do
        local id
        id="$(cat "$home/$name.pid" 2>/dev/null)" || continue
        grep -qsx "$name" "/proc/$id/comm" || continue
        as_root kill "$id"
        eventually has_ended "$id" || as_root kill -KILL "$id"
    done
    as_root rm -rf "$home/state" "$home/spool" "$home"/munge* "$home"/slurm*
    as_root rmdir "$home"
}

case "${1:-}" in
    install) install ;;
    start) start && echo "export SLURM_CONF=$SLURM_CONF" ;;
    stop) stop ;;
    run)
        [ $# -ge 2 ] || fail "name a command"
        start
        trap stop EXIT
        MYRIAD_TEST_CLUSTER=1 "${@:2}"
        ;;
    -h | --help) usage ;;
    *) usage >&2; exit 2 ;;
esac
