groups:
  - name: gatehouse
    rules:
      - alert: GatehouseUnansweredMessage
        expr: max by (namespace, stage) (gatehouse_oldest_unanswered_seconds) > 300
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'A message has waited over five minutes for the {{ $labels.stage }}.'
          description: >-
            Check that the service named by the stage runs and is ready, then read its log. For the orchestrator,
            look for a partition with no holder in `gatehouse status`. For the runner, look for a slow model or
            tool, and add replicas if the backlog is high. For egress, the delivery dashboard shows which platform
            is failing or limiting sends. The messages are stored, and go on by themselves once the cause is gone.

      - alert: GatehouseIntakeDown
        expr: max by (namespace, connection, type) (gatehouse_connections{state=~"connecting|disconnected"}) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.connection }} ({{ $labels.type }}) has not been connected for ten minutes.'
          description: >-
            Run `gatehouse status` for the last error. If the connection has no holder, start a connector whose
            `--types` include it, or the webhooks service if it takes webhooks. Otherwise check the platform's
            status page and the network, and run `gatehouse doctor`. It reconnects by itself.

      - alert: GatehouseSilentIntake
        expr: |
          sum by (namespace, connection, type) (increase(gatehouse_events_total[2h])) == 0
          and sum by (namespace, connection, type) (increase(gatehouse_events_total[2h] offset 1d)) >= 20
          unless sum by (namespace, connection, type) (increase(gatehouse_events_total[2h] offset 7d)) < 20
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.connection }} ({{ $labels.type }}) has received nothing for two hours, at a time when it is usually busy.'
          description: >-
            Write to the bot yourself. If nothing comes in, run `gatehouse doctor`, and read the platform's own log
            of webhook deliveries. The usual causes are a changed address or signing secret, an expired certificate,
            a webhook that the platform switched off, and a bot that was removed from its chats.

      - alert: GatehouseCredentialsRejected
        expr: max by (namespace, connection, type) (gatehouse_connections{state="error"}) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'The credentials of {{ $labels.connection }} ({{ $labels.type }}) are missing or rejected.'
          description: >-
            `gatehouse status` names the connection and gives the platform's words. Put a working token where the
            connection reads it, restart if that is an environment variable, and confirm with `gatehouse doctor`.
            Replies are tried again meanwhile.

      - alert: GatehouseFailedWork
        expr: sum by (namespace, work) (increase(gatehouse_failures_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: 'Work was given up in the last 15 minutes: {{ $labels.work }}.'
          description: >-
            Search the log for errors. A failed turn names its cause, most often the key, quota or outage of the
            model, and its sender has had a notice. A failed delivery keeps its text and the platform's error in the
            table `deliveries`. An event that could not be stored is in `set_aside_events`, and is a bug to report.
            None of these is tried again.

      - alert: GatehouseServerUnreachable
        expr: min by (namespace, server) (gatehouse_server_up) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'A Gatehouse process cannot read {{ $labels.server }}.'
          description: >-
            Check that the server runs, has disk space and can be reached from every service. Without NATS, new
            messages are refused. Without Postgres or Redis, they wait. The gauges of that server are missing
            meanwhile, so other alerts may stay quiet. Gatehouse reconnects by itself.

      - alert: GatehouseMetricsMissing
        expr: absent(gatehouse_server_up)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: 'No Gatehouse process is being scraped.'
          description: >-
            Either every service is down, or Prometheus cannot reach them. Check the services, that each has
            `--metrics-port` and a `--host` that Prometheus can reach, and the page of targets in Prometheus. No
            other alert can fire until this is mended.
