# Prometheus alert rules for Hotverbs. The first expects the scrape job to be named hotverbs.
groups:
  - name: hotverbs
    rules:
      - alert: HotverbsDown
        expr: up{job="hotverbs"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Hotverbs on {{ $labels.instance }} does not answer"
      - alert: RdmaDeviceWithoutDriver
        expr: hotverbs_device_bound == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has no driver; run 'hotverbs attach doctor'"
      - alert: RdmaPortWentDown
        # A port that was never cabled stays quiet.
        expr: node_infiniband_state_id < 4 and max_over_time(node_infiniband_state_id[1d]) >= 4
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} is down"
      - alert: RdmaLinkFlapping
        expr: increase(node_infiniband_link_downed_total[15m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} keeps losing its link"
      - alert: RdmaLinkErrors
        expr: rate(node_infiniband_symbol_error_total[5m]) > 0 or rate(node_infiniband_port_errors_received_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} receives damaged data; check its cable"
      - alert: RdmaSwapFailed
        expr: increase(hotverbs_swaps_total{result="failed"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A new driver was turned down on {{ $labels.instance }}; run 'hotverbs attach events'"
      - alert: RdmaChannelsUnstable
        expr: increase(hotverbs_channel_failures_total[10m]) > 0 or increase(hotverbs_channel_failovers_total[10m]) > 3 * clamp_min(hotverbs_channels, 1)
        labels: {severity: warning}
        annotations:
          summary: "Channels on {{ $labels.instance }} fail, or keep resuming"
      - alert: RdmaChannelsStalled
        # A reader that holds back may mean to.
        expr: hotverbs_channels_stalled{cause!~"(peer_)?not_reading"} > 0
        labels: {severity: warning}
        annotations:
          summary: "Channels on {{ $labels.instance }} stand still ({{ $labels.cause }}); run 'hotverbs attach channels'"
      - alert: RdmaChannelsCannotConnect
        expr: increase(hotverbs_channel_connect_failures_total[10m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "Channels on {{ $labels.instance }} fail to connect; run 'hotverbs attach doctor'"
      - alert: RdmaNicPassedOver
        expr: increase(hotverbs_channel_fallbacks_total[10m]) > 0 or hotverbs_channels_off_nic > 0
        labels: {severity: warning}
        annotations:
          summary: "Channels on {{ $labels.instance }} run on TCP or shared memory and not on a NIC; 'hotverbs attach channels' says why"
