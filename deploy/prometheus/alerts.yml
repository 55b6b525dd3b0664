# Alerts on the metrics of prommetrics or otelmetrics. A label that the two spell differently is named both ways.
groups:
  - name: headroom
    rules:
      - alert: HeadroomStuck
        expr: headroom_governor_stuck == 1 and headroom_governor_observing == 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is out of memory, and the governor has given way. It may be killed."
          next_step: Run headroom doctor on its URL while it lives. Then restart it, or raise its limit.

      # One burst keeps the rate above zero for 5 minutes, and so does not fire this.
      - alert: HeadroomRefusingWork
        expr: rate(headroom_work_refused_total[5m]) > 0 and headroom_governor_observing == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has refused work for want of memory for 10 minutes."
          next_step: If its load has risen, add replicas or raise its limit. If not, run headroom doctor on its URL.

      # Pressure comes and goes as caches shrink and fill, so this goes by its average.
      - alert: HeadroomMemoryShort
        expr: avg_over_time(headroom_pressure_level[10m]) > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has been short of memory for 15 minutes."
          next_step: Run headroom doctor on its URL to see what holds the memory.

      # Go counts by its live heap, since garbage fills whatever room it is given.
      - alert: HeadroomMemoryWillRunOut
        expr: |
          (
              predict_linear(headroom_heap_live_bytes[1h], 4 * 3600)
            + sum without (kind, headroom_memory_kind) (
                predict_linear(headroom_memory_usage_bytes{kind!="go", headroom_memory_kind!="go"}[1h], 4 * 3600))
            > max without (source, headroom_memory_source) (headroom_memory_limit_bytes)
          )
          and headroom_memory_utilization_ratio > 0.5
        # Longer than the window, so that one step, such as a start, has left it by then.
        for: 70m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps growing, and at this pace fills its memory limit within 4 hours."
          next_step: Run headroom doctor --interval 5m on its URL to find what grows.

      - alert: HeadroomHasNoLimit
        expr: headroom_governor_running == 1 unless ignoring (source, headroom_memory_source) headroom_memory_limit_bytes
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} found no memory limit, so the governor does not protect it."
          next_step: Run headroom limits where it runs, or set HEADROOM_LIMIT.
