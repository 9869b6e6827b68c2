#!/usr/bin/env bash
# Calls one of the host's tools through a pair of named pipes, and prints the result.

usage() {
	echo "usage: tool NAME [JSON | -]  |  tool --search WORDS  |  tool --describe NAME" >&2
	exit 2
}

case $1 in
--search | --describe) op=${1#--} name=${*:2} args= ;;
'' | -h | --help) usage ;;
*)
	(($# <= 2)) || usage
	op=call name=$1 args=${2-'{}'}
	[[ $args == - ]] && args=$(cat)
	;;
esac

id=$$-$RANDOM$RANDOM
pipe=/run/sluice/calls/$id
mkfifo -m 600 "$pipe.in" "$pipe.out" || exit
exec 8<>"$pipe.out" 9<"$pipe.out" 8>&- # a reading end, without waiting for a writer
echo "$id" >/run/sluice/calls/bell
printf '%s\0%s\0%s\0' "$op" "$name" "$args" >"$pipe.in"
read -r -u 9 status
[[ $status == ok ]] && exec cat <&9
[[ $status ]] || echo "tool: the host did not answer" >&2
cat <&9 >&2
exit 1
