# For `promtool test rules`. ALERTS holds what fires, so a case also shows that nothing else does.
rule_files: [../../../deploy/prometheus/alerts.yml]
tests:
  - name: a healthy server, with an old error and a failure that is soon retried
    interval: 1m
    input_series:
      - {series: 'up{job="stackfan"}', values: 1x60}
      - {series: 'stackfan_http_requests_total{status="500"}', values: 3x60}
      - {series: 'stackfan_http_requests_total{status="401"}', values: 0+1x60}
      - {series: 'stackfan_instances{status="OPERATION_COMPLETE"}', values: 24x60}
      - {series: 'stackfan_instances{status="OPERATION_FAILED"}', values: 0x20 2x20 0x20}
      - {series: stackfan_instances_drifted, values: 1x60}
      - {series: stackfan_replica_lag_seconds, values: 4x38 70 3x20}
      - {series: stackfan_schedule_delay_seconds, values: 0+60x60}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 40m, exp_samples: []}

  - name: a server that is not scraped at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="StackfanDown"}', value: 1}]

  - name: the first internal error
    interval: 1m
    input_series:
      - {series: 'up{job="stackfan"}', values: 1x60}
      - {series: 'stackfan_http_requests_total{status="500"}', values: _x20 1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 22m
        exp_samples: [{labels: '{alertname="StackfanServerErrors"}', value: 1}]
      - {expr: *firing, eval_time: 40m, exp_samples: []}

  - name: everything wrong for hours
    interval: 1m
    input_series:
      - {series: 'up{job="stackfan"}', values: 0x300}
      - {series: 'stackfan_http_requests_total{status="500"}', values: 0+1x300}
      - {series: 'stackfan_http_requests_total{status="401"}', values: 0+60x300}
      - {series: 'stackfan_instances{status="INOPERABLE"}', values: 1x300}
      - {series: 'stackfan_instances{status="OPERATION_FAILED"}', values: 1x300}
      - {series: stackfan_database_failing, values: 1x300}
      - {series: stackfan_disk_low, values: 1x300}
      - {series: stackfan_replica_lag_seconds, values: 0+60x300}
      - {series: stackfan_instances_drifted, values: 1x300}
      - {series: 'stackfan_instance_facts{fact="failed"}', values: 1x300}
      - {series: 'stackfan_instance_facts{fact="check_failed"}', values: 1x300}
      - {series: stackfan_operations_awaiting_approval, values: 1x300}
      - {series: stackfan_schedules_failing, values: 1x300}
      - {series: stackfan_schedule_delay_seconds, values: 7200+60x300}
      - {series: stackfan_directory_delay_seconds, values: 0+60x300}
      - {series: stackfan_notification_delay_seconds, values: 0+60x300}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 5h
        exp_samples: [{labels: '{}', value: 15}]
