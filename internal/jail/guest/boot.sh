# Process 1 of every sandbox: sets the limits that only count when set inside,
# waits until the host has hold of the sandbox, and runs the cell's program.
#
# usage: boot.sh MAX_PROCESSES MAX_FILE_KIB NETWORK PROGRAM [ARG...]
# NETWORK is a Python to open the proxy's port with, "kernel" when the program
# does that itself, or empty. Descriptor 3 is the host; 4 takes the port.

cap() {
	local now
	ulimit "$1" "$2" 2>/dev/null && return
	now=$(ulimit -H "$1") # raising fails, and a lower limit will do
	[[ $now != unlimited && ($2 == unlimited || $now -le $2) ]]
}

cap -u "$1" && cap -f "$2" && cap -n 1024 && cap -c 0 || exit
{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null # the kernel's first victim, before the host
umask 022
mkfifo /run/sluice/calls/bell || exit
network=$3
shift 3
if [[ $network && $network != kernel ]]; then
	"$network" -I -S /run/sluice/sluice_listen.py || exit
fi

# This shell's remarks on how its child died are not the cell's output.
exec 5>&2 2>/dev/null
(
	echo "$BASHPID" >&3 && read -r -u 3 || exit
	[[ $network == kernel ]] || exec 3>&- 4>&-
	exec "$@"
) 2>&5 5>&-
code=$?

# All ends with this shell, and a process such as tee may still hold output.
for _ in {1..50}; do
	left=(/proc/[0-9]*)
	((${#left[@]} == 1)) && exit "$code"
	read -r -t 0.01 -u 4 # a pause that needs no process: the host never writes there
done
echo "Killed at the cell's end: background processes that were still running (missing wait?)" >&5
exit "$code"
