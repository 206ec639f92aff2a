# Alert rules for a Stackfan server that is scraped as the job "stackfan".
groups:
  - name: stackfan-server
    rules:
      - alert: StackfanDown
        expr: up{job="stackfan"} == 0 or absent(up{job="stackfan"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Stackfan does not answer, so no schedule runs.
          description: See `journalctl -u stackfan`.

      - alert: StackfanDatabaseFailing
        expr: stackfan_database_failing == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Stackfan cannot write its database, so no job starts.
          description: The last `warning` in `journalctl -u stackfan` says why.

      - alert: StackfanDiskLow
        expr: stackfan_disk_low == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Stackfan's disk is nearly full, so no job starts.
          description: Free some of the home's file system. Operations then go on by themselves.

      # Only a home with `replica` in its config.yaml has this series.
      - alert: StackfanReplicaLagging
        expr: stackfan_replica_lag_seconds > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Stackfan's continuous copy is behind, and deployments may be waiting for it.
          description: "`stackfan doctor` and `journalctl -u stackfan-replica` say why."

      # A status has no series before its first answer, so a new series counts whole.
      - alert: StackfanServerErrors
        expr: |
          sum without (status) (
            increase(stackfan_http_requests_total{status="500"}[15m]) > 0
            or (stackfan_http_requests_total{status="500"} unless stackfan_http_requests_total{status="500"} offset 15m)
          )
        labels: {severity: warning}
        annotations:
          summary: Stackfan has answered requests with status 500.
          description: Find them in `journalctl -u stackfan`.

      - alert: StackfanAuthenticationFailures
        expr: sum without (status) (rate(stackfan_http_requests_total{status="401"}[5m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Callers keep failing to prove who they are.
          description: "`stackfan audit list --result denied --since 1h` shows their addresses."

      - alert: StackfanDirectoryStale
        expr: stackfan_directory_delay_seconds > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The organization cannot be read, so new accounts get nothing.
          description: "`stackfan org sync` says why."

      - alert: StackfanNotificationsUndelivered
        expr: stackfan_notification_delay_seconds > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A webhook has refused a notification for over half an hour.
          description: "`stackfan doctor` names it. Notifications are dropped after seven days."

  - name: stackfan-fleet
    rules:
      - alert: StackfanInstancesInoperable
        expr: stackfan_instances{status="INOPERABLE"} > 0
        labels: {severity: critical}
        annotations:
          summary: "Instances that may have untracked resources: {{ $value }}."
          description: "`stackfan instances list SET --status inoperable` lists them. None runs until a person acts."

      - alert: StackfanInstancesFailed
        # The second count has stand-alone stacks too.
        expr: |
          stackfan_instance_facts{fact="failed"} > 0
          or on (job, instance) stackfan_instances{status="OPERATION_FAILED"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Instances whose last job failed: {{ $value }}."
          description: "`stackfan report` names them, and `stackfan op show SET` gives the causes."

      - alert: StackfanInstancesDrifted
        expr: stackfan_instances_drifted > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Instances that were changed outside Stackfan: {{ $value }}."
          description: "`stackfan drift SET --history` shows what changed, and `--repair` puts it right."

      - alert: StackfanDriftChecksFailing
        expr: stackfan_instance_facts{fact="check_failed"} > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Instances that could not be checked for drift: {{ $value }}."
          description: "`stackfan report` names them, and `stackfan account show ID` gives the cause."

      - alert: StackfanApprovalWaiting
        expr: stackfan_operations_awaiting_approval > 0
        for: 4h
        labels: {severity: info}
        annotations:
          summary: "Operations that wait for approval: {{ $value }}."
          description: Their sets are busy until someone decides. `stackfan op show SET` prints the commands.

      - alert: StackfanScheduleFailing
        expr: stackfan_schedules_failing > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Schedules whose last run could not start, or failed: {{ $value }}."
          description: See `stackfan schedule list` and `stackfan op list SET --all`.

      - alert: StackfanScheduleOverdue
        expr: stackfan_schedule_delay_seconds > 6 * 3600
        labels: {severity: warning}
        annotations:
          summary: A schedule has been due for over six hours.
          description: Its set is busy, or its last run has not ended. See `stackfan op list SET --all`.
