#!/rig/busybox sh
# PID 1 of the QEMU machine: runs /rig/job and reports over the serial ports.
set -e
/rig/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
ip link set lo up

# Output goes through pipes so that the job sees no terminal, and the ports
# are raw so that they add no carriage returns.
mkfifo /rig/stdout /rig/stderr
exec 4<>/dev/ttyS1 5<>/dev/ttyS2
stty raw <&4
stty raw <&5
cat /rig/stdout >&4 &
relays=$!
cat /rig/stderr >&5 &
relays="$relays $!"
exec 4>&- 5>&-
for pid in $relays; do echo -1000 >"/proc/$pid/oom_score_adj"; done
set +e

read -r began _ </proc/uptime
sh /rig/job </rig/stdin >/rig/stdout 2>/rig/stderr &
job=$!
(sleep "$(cat /rig/timeout)" && : >/rig/timed-out && kill -KILL $job) &
wait $job
status=$?
read -r ended _ </proc/uptime
timeout=false
[ -e /rig/timed-out ] && timeout=true

# What the job left running would hold the pipes open.
kill -STOP -1
for process in /proc/[0-9]*; do
	pid=${process#/proc/}
	case " 1 $relays " in *" $pid "*) ;; *) kill -KILL "$pid" 2>/dev/null ;; esac
done
kill -CONT -1
wait $relays
kills=$(sed -n 's/^oom_kill //p' /proc/vmstat)
echo "exit $status kills $kills timeout $timeout began $began ended $ended" >/dev/ttyS3
reboot -f
