# promtool test rules deploy/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: Only a loaded bundle with enough rows, and a loss beyond chance, raises the alert
    interval: 1m
    input_series:
      # 80% on two replicas, neither of which has 200 rows alone.
      - {series: 'giveortake_evaluated_rows_total{model="lost", id="a", instance="1"}', values: 0+3x60}
      - {series: 'giveortake_evaluated_rows_total{model="lost", id="a", instance="2"}', values: 0+3x60}
      - {series: 'giveortake_covered_rows_total{model="lost", id="a", instance="1"}', values: 0+2.4x60}
      - {series: 'giveortake_covered_rows_total{model="lost", id="a", instance="2"}', values: 0+2.4x60}
      - {series: 'giveortake_promised_rows_total{model="lost", id="a", instance="1"}', values: 0+2.7x60}
      - {series: 'giveortake_promised_rows_total{model="lost", id="a", instance="2"}', values: 0+2.7x60}
      - {series: 'giveortake_calibration_rows{model="lost", id="a", instance="1"}', values: 5000x60}
      - {series: 'giveortake_calibration_rows{model="lost", id="a", instance="2"}', values: 5000x60}
      # 85% on many rows, which 200 calibration rows can explain.
      - {series: 'giveortake_evaluated_rows_total{model="small", id="b"}', values: 0+1000x60}
      - {series: 'giveortake_covered_rows_total{model="small", id="b"}', values: 0+850x60}
      - {series: 'giveortake_promised_rows_total{model="small", id="b"}', values: 0+900x60}
      - {series: 'giveortake_calibration_rows{model="small", id="b"}', values: 200x60}
      # 50%, on too few rows.
      - {series: 'giveortake_evaluated_rows_total{model="few", id="c"}', values: 0+2x60}
      - {series: 'giveortake_covered_rows_total{model="few", id="c"}', values: 0+1x60}
      - {series: 'giveortake_promised_rows_total{model="few", id="c"}', values: 0+1.8x60}
      - {series: 'giveortake_calibration_rows{model="few", id="c"}', values: 5000x60}
      # 50%, by a bundle that has since been replaced.
      - {series: 'giveortake_evaluated_rows_total{model="mended", id="d"}', values: 0+100x60}
      - {series: 'giveortake_covered_rows_total{model="mended", id="d"}', values: 0+50x60}
      - {series: 'giveortake_promised_rows_total{model="mended", id="d"}', values: 0+90x60}
      - {series: 'giveortake_calibration_rows{model="mended", id="e"}', values: 5000x60}
    alert_rule_test:
      - eval_time: 60m
        alertname: GiveortakeLostCoverage
        exp_alerts:
          - exp_labels: {severity: warning, model: lost, id: a}
            exp_annotations:
              summary: lost covered only 80% of true values in the last day.
              action: Run giveortake recalibrate on recent rows, and replace the bundle.

  - name: A refused file raises an alert
    interval: 1m
    input_series:
      - {series: 'giveortake_reloads_total{model="prices", outcome="failed"}', values: 0 0 1 1}
      - {series: 'giveortake_reloads_total{model="sales", outcome="loaded"}', values: 0 0 1 1}
    alert_rule_test:
      - eval_time: 3m
        alertname: GiveortakeReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, model: prices}
            exp_annotations:
              summary: A new file for prices was refused. A restart would find no good one.
              action: Read the model_failed line in the log, and copy the bundle again.

  - name: So does a refused file of a model that never loaded, for half an hour
    interval: 1m
    input_series:
      - {series: 'giveortake_reloads_total{model="new", outcome="failed"}', values: _ _ 1x60}
    alert_rule_test:
      - eval_time: 10m
        alertname: GiveortakeReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, model: new}
            exp_annotations:
              summary: A new file for new was refused. A restart would find no good one.
              action: Read the model_failed line in the log, and copy the bundle again.
      - eval_time: 40m
        alertname: GiveortakeReloadFailed

  - name: A store that keeps failing raises an alert, and one that failed once does not
    interval: 1m
    input_series:
      - {series: 'giveortake_store_errors_total{reason="full"}', values: 0+5x20}
      - {series: 'giveortake_store_errors_total{reason="unavailable"}', values: 0x10 3x9}
    alert_rule_test:
      - eval_time: 14m
        alertname: GiveortakeStoreFailing
        exp_alerts:
          - exp_labels: {severity: warning, reason: full}
            exp_annotations:
              summary: The store is full. Answers go unrecorded, and outcomes are refused.
              action: Mend the database, and send the refused outcomes again. The service recovers by itself.

  - name: A large correction that lasts raises an alert
    interval: 5m
    input_series:
      - {series: 'giveortake_correction_shift{model="moved", id="a"}', values: -2+0x300}
      - {series: 'giveortake_correction_shift{model="steady", id="b"}', values: 0.2+0x300}
      - {series: 'giveortake_correction_stretch{model="steady", id="b"}', values: 1.1+0x300}
    alert_rule_test:
      - eval_time: 1445m
        alertname: GiveortakeLargeCorrection
        exp_alerts:
          - exp_labels: {severity: info, model: moved, id: a}
            exp_annotations:
              summary: moved has needed a large correction for a day.
              action: Train again on GET /models/{name}/outcomes.
