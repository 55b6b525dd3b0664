# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: stuck, but not in a trial
    interval: 1m
    input_series:
      - {series: 'headroom_governor_stuck{instance="stuck"}', values: 0x4 1x4 0x4}
      - {series: 'headroom_governor_observing{instance="stuck"}', values: 0x15}
      - {series: 'headroom_governor_stuck{instance="trial"}', values: 1x15}
      - {series: 'headroom_governor_observing{instance="trial"}', values: 1x15}
    alert_rule_test:
      - {alertname: HeadroomStuck, eval_time: 3m, exp_alerts: []}
      - alertname: HeadroomStuck
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: stuck, severity: critical}
            exp_annotations:
              summary: stuck is out of memory, and the governor has given way. It may be killed.
              next_step: Run headroom doctor on its URL while it lives. Then restart it, or raise its limit.
      - {alertname: HeadroomStuck, eval_time: 12m, exp_alerts: []}

  - name: refusals that go on, but not one burst or a trial
    interval: 1m
    input_series:
      - {series: 'headroom_work_refused_total{instance="steady"}', values: 0+5x30}
      - {series: 'headroom_governor_observing{instance="steady"}', values: 0x30}
      - {series: 'headroom_work_refused_total{instance="burst"}', values: 0x3 900x26}
      - {series: 'headroom_governor_observing{instance="burst"}', values: 0x30}
      - {series: 'headroom_work_refused_total{instance="trial"}', values: 0+5x30}
      - {series: 'headroom_governor_observing{instance="trial"}', values: 1x30}
    alert_rule_test:
      - {alertname: HeadroomRefusingWork, eval_time: 8m, exp_alerts: []}
      - alertname: HeadroomRefusingWork
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: steady, severity: warning}
            exp_annotations:
              summary: steady has refused work for want of memory for 10 minutes.
              next_step: If its load has risen, add replicas or raise its limit. If not, run headroom doctor on its URL.

  - name: pressure that lasts or keeps returning, but not a spike
    interval: 1m
    input_series:
      - {series: 'headroom_pressure_level{instance="short"}', values: 1x30}
      - {series: 'headroom_pressure_level{instance="flapping"}', values: 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0}
      - {series: 'headroom_pressure_level{instance="spike"}', values: 2x3 0x26}
    alert_rule_test:
      - {alertname: HeadroomMemoryShort, eval_time: 10m, exp_alerts: []}
      - alertname: HeadroomMemoryShort
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: flapping, severity: warning}
            exp_annotations:
              summary: flapping has been short of memory for 15 minutes.
              next_step: Run headroom doctor on its URL to see what holds the memory.
          - exp_labels: {instance: short, severity: warning}
            exp_annotations:
              summary: short has been short of memory for 15 minutes.
              next_step: Run headroom doctor on its URL to see what holds the memory.

  - name: a leak in Go or outside it, but not a step, a slow climb or garbage
    interval: 1m
    input_series:
      - {series: 'headroom_heap_live_bytes{instance="heap"}', values: 520+2x180}
      - {series: 'headroom_memory_usage_bytes{instance="heap", kind="native"}', values: 10x180}
      - {series: 'headroom_memory_limit_bytes{instance="heap", source="cgroup-v2"}', values: 1000x180}
      - {series: 'headroom_memory_utilization_ratio{instance="heap"}', values: 0.9x180}
      - {series: 'headroom_heap_live_bytes{instance="otel"}', values: 100x180}
      - {series: 'headroom_memory_usage_bytes{instance="otel", headroom_memory_kind="native"}', values: 420+2x180}
      - {series: 'headroom_memory_limit_bytes{instance="otel", headroom_memory_source="cgroup-v2"}', values: 1000x180}
      - {series: 'headroom_memory_utilization_ratio{instance="otel"}', values: 0.9x180}
      - {series: 'headroom_heap_live_bytes{instance="step"}', values: 50x9 700x170}
      - {series: 'headroom_memory_usage_bytes{instance="step", kind="native"}', values: 10x180}
      - {series: 'headroom_memory_limit_bytes{instance="step", source="cgroup-v2"}', values: 1000x180}
      - {series: 'headroom_memory_utilization_ratio{instance="step"}', values: 0.9x180}
      - {series: 'headroom_heap_live_bytes{instance="slow"}', values: 600+0.5x180}
      - {series: 'headroom_memory_usage_bytes{instance="slow", kind="native"}', values: 10x180}
      - {series: 'headroom_memory_limit_bytes{instance="slow", source="cgroup-v2"}', values: 1000x180}
      - {series: 'headroom_memory_utilization_ratio{instance="slow"}', values: 0.9x180}
      - {series: 'headroom_heap_live_bytes{instance="garbage"}', values: 300x180}
      - {series: 'headroom_memory_usage_bytes{instance="garbage", kind="native"}', values: 10x180}
      - {series: 'headroom_memory_limit_bytes{instance="garbage", source="cgroup-v2"}', values: 1000x180}
      - {series: 'headroom_memory_utilization_ratio{instance="garbage"}', values: 0.9x180}
      - {series: 'headroom_memory_usage_bytes{instance="garbage", kind="go"}', values: 500+2x180}
      - {series: 'headroom_heap_live_bytes{instance="early"}', values: 0+4x180}
      - {series: 'headroom_memory_usage_bytes{instance="early", kind="native"}', values: 10x180}
      - {series: 'headroom_memory_limit_bytes{instance="early", source="cgroup-v2"}', values: 1000x180}
      - {series: 'headroom_memory_utilization_ratio{instance="early"}', values: 0+0.004x180}
    alert_rule_test:
      - {alertname: HeadroomMemoryWillRunOut, eval_time: 60m, exp_alerts: []}
      - alertname: HeadroomMemoryWillRunOut
        eval_time: 85m
        exp_alerts:
          - exp_labels: {instance: heap, severity: warning}
            exp_annotations:
              summary: heap keeps growing, and at this pace fills its memory limit within 4 hours.
              next_step: Run headroom doctor --interval 5m on its URL to find what grows.
          - exp_labels: {instance: otel, severity: warning}
            exp_annotations:
              summary: otel keeps growing, and at this pace fills its memory limit within 4 hours.
              next_step: Run headroom doctor --interval 5m on its URL to find what grows.

  - name: no limit, but not a limit or no governor
    interval: 1m
    input_series:
      - {series: 'headroom_governor_running{instance="blind"}', values: 1x20}
      - {series: 'headroom_governor_running{instance="limited"}', values: 1x20}
      - {series: 'headroom_memory_limit_bytes{instance="limited", source="cgroup-v2"}', values: 1000x20}
      - {series: 'headroom_governor_running{instance="otel"}', values: 1x20}
      - {series: 'headroom_memory_limit_bytes{instance="otel", headroom_memory_source="host"}', values: 1000x20}
      - {series: 'headroom_governor_running{instance="stopped"}', values: 0x20}
    alert_rule_test:
      - {alertname: HeadroomHasNoLimit, eval_time: 10m, exp_alerts: []}
      - alertname: HeadroomHasNoLimit
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: blind, severity: warning}
            exp_annotations:
              summary: blind found no memory limit, so the governor does not protect it.
              next_step: Run headroom limits where it runs, or set HEADROOM_LIMIT.
