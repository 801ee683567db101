#!/bin/bash
# Wires the soft driver to the guest's rxe2. Run it in a new network namespace. Each step leaves
# NAME.log and NAME.status in the directory.
#
#   host.sh DIRECTORY JAVA_COMMAND...     the command starts WireExercise
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
checkout=$here/../../../../../..
cd "$1"
shift
gcc -O2 -Wall -Werror -o puppet "$here/puppet.c" -libverbs

step() {
  local name=$1 status=0
  shift
  timeout 600 "$@" >"$name.log" 2>&1 || status=$?
  echo "$status" >"$name.status"
}

ip link set lo up
ip tuntap add tap0 mode tap
ip addr add 10.78.0.1/24 dev tap0
# Trains are split before the capture sees them, whatever the guest could take whole.
ip link set tap0 gso_max_segs 1 up

dumpcap -q -B 64 -i tap0 -f 'udp port 4791' -w wire.pcapng 2>dumpcap.log &
capture=$!
trap 'kill "$capture"; wait "$capture"' EXIT
"$checkout/itests/lab/rxe-vm" --tap tap0 --timeout 800 bash "$here/guest.sh" &
guest=$!

until grep -qs 'local address' ibv_rc_pingpong.log; do
  kill -0 "$guest"
  sleep 0.5
done
step pingpong env HOTVERBS_CDS=off "$checkout/runtime/target/hotverbs/bin/hotverbs" \
  -c 'rdma:add wire0 10.78.0.1:4791; rdma:pingpong -d wire0 10.78.0.2'
step clean "$@" 1
step lossy "$@" 2
wait "$guest"
