# Prometheus rules. With a store, coverage is that of the bounds that were served, as their outcomes come in.
# Without one, it is that of the rows sent to POST /models/{name}/evaluate.
groups:
  - name: giveortake
    rules:
      # The window is one day, summed over replicas. A recalibrated bundle has a new id, and starts afresh.
      - record: giveortake:evaluated_rows:1d
        expr: sum by (model, id) (increase(giveortake_evaluated_rows_total[1d]))
      - record: giveortake:coverage:1d
        expr: sum by (model, id) (increase(giveortake_covered_rows_total[1d])) / giveortake:evaluated_rows:1d
      - record: giveortake:level:1d
        expr: sum by (model, id) (increase(giveortake_promised_rows_total[1d])) / giveortake:evaluated_rows:1d

      # The margin is one point, plus three standard errors: of the window's rows, and of the calibration,
      # which leaves a healthy bundle's true coverage a little off its level. Only loaded bundles match.
      - alert: GiveortakeLostCoverage
        expr: |
          giveortake:coverage:1d
            < giveortake:level:1d - 0.01 - 3 * sqrt(
                giveortake:level:1d * (1 - giveortake:level:1d)
                * (1 / giveortake:evaluated_rows:1d + 1 / max by (model, id) (giveortake_calibration_rows))
              )
          and giveortake:evaluated_rows:1d >= 200
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} covered only {{ $value | humanizePercentage }} of true values in the last day."
          action: Run giveortake recalibrate on recent rows, and replace the bundle.

      # increase() misses a counter that is first seen above zero, as for a model that has never loaded.
      - alert: GiveortakeReloadFailed
        expr: |
          sum by (model) (
            increase(giveortake_reloads_total{outcome="failed"}[30m]) > 0
            or (
              giveortake_reloads_total{outcome="failed"} > 0
              unless giveortake_reloads_total{outcome="failed"} offset 30m
            )
          )
        labels: {severity: warning}
        annotations:
          summary: "A new file for {{ $labels.model }} was refused. A restart would find no good one."
          action: Read the model_failed line in the log, and copy the bundle again.

      - alert: GiveortakeStoreFailing
        expr: sum by (reason) (increase(giveortake_store_errors_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The store is {{ $labels.reason }}. Answers go unrecorded, and outcomes are refused."
          action: Mend the database, and send the refused outcomes again. The service recovers by itself.

      # Correction keeps the coverage, and so keeps the first alert quiet about a model that has gone stale.
      - alert: GiveortakeLargeCorrection
        expr: max by (model, id) (abs(giveortake_correction_shift) > 1 or giveortake_correction_stretch > 1.5)
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.model }} has needed a large correction for a day."
          action: Train again on GET /models/{name}/outcomes.
