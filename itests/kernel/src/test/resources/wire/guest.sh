#!/bin/bash
# The guest's side of wire/host.sh: two puppets, the second on a bad network.
set -euo pipefail
stdbuf -oL ibv_rc_pingpong -d rxe2 -g 1 >ibv_rc_pingpong.log 2>&1 &
./puppet
# netem acts only on what leaves, so RoCE that arrives is sent through an ifb device.
faults=(netem loss 2% delay 1ms reorder 2% limit 10000)
tc qdisc add dev eth0 root "${faults[@]}"
ip link set ifb0 up
tc qdisc add dev ifb0 root "${faults[@]}"
tc qdisc add dev eth0 ingress
tc filter add dev eth0 ingress protocol ip u32 match ip protocol 17 0xff action mirred egress redirect dev ifb0
./puppet
tc -s qdisc show >qdisc.log
