# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: fires for a message that waits too long, once for all replicas
    interval: 1m
    input_series:
      - series: 'gatehouse_oldest_unanswered_seconds{stage="runner",instance="a"}'
        values: 0+60x20
      - series: 'gatehouse_oldest_unanswered_seconds{stage="runner",instance="b"}'
        values: 0+60x20
      - series: 'gatehouse_oldest_unanswered_seconds{stage="egress",instance="a"}'
        values: 20x20
    alert_rule_test:
      - { alertname: GatehouseUnansweredMessage, eval_time: 5m, exp_alerts: [] }
      - alertname: GatehouseUnansweredMessage
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, stage: runner }
            exp_annotations:
              summary: 'A message has waited over five minutes for the runner.'
              description: >-
                Check that the service named by the stage runs and is ready, then read its log. For the
                orchestrator, look for a partition with no holder in `gatehouse status`. For the runner, look for a
                slow model or tool, and add replicas if the backlog is high. For egress, the delivery dashboard
                shows which platform is failing or limiting sends. The messages are stored, and go on by themselves
                once the cause is gone.

  - name: fires for a connection that stays down, but not one that reconnects
    interval: 1m
    input_series:
      - series: 'gatehouse_connections{connection="slack",type="slack",state="connecting"}'
        values: 1x20
      - series: 'gatehouse_connections{connection="mail",type="email",state="connecting"}'
        values: 1x3 0x8 1x8
    alert_rule_test:
      - { alertname: GatehouseIntakeDown, eval_time: 9m, exp_alerts: [] }
      - alertname: GatehouseIntakeDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, connection: slack, type: slack }
            exp_annotations:
              summary: 'slack (slack) has not been connected for ten minutes.'
              description: >-
                Run `gatehouse status` for the last error. If the connection has no holder, start a connector whose
                `--types` include it, or the webhooks service if it takes webhooks. Otherwise check the platform's
                status page and the network, and run `gatehouse doctor`. It reconnects by itself.

  - name: fires for a busy connection that falls silent, but not one that is always quiet
    interval: 5m
    input_series:
      - series: 'gatehouse_events_total{connection="github",type="github"}'
        values: 0+5x300 1500x60
      - series: 'gatehouse_events_total{connection="sms",type="twilio"}'
        values: 0x360
    alert_rule_test:
      - { alertname: GatehouseSilentIntake, eval_time: 26h, exp_alerts: [] }
      - alertname: GatehouseSilentIntake
        eval_time: 28h
        exp_alerts:
          - exp_labels: { severity: warning, connection: github, type: github }
            exp_annotations:
              summary: 'github (github) has received nothing for two hours, at a time when it is usually busy.'
              description: >-
                Write to the bot yourself. If nothing comes in, run `gatehouse doctor`, and read the platform's own
                log of webhook deliveries. The usual causes are a changed address or signing secret, an expired
                certificate, a webhook that the platform switched off, and a bot that was removed from its chats.

  - name: fires for rejected credentials
    interval: 1m
    input_series:
      - series: 'gatehouse_connections{connection="slack",type="slack",state="error"}'
        values: 0x4 1x10
    alert_rule_test:
      - { alertname: GatehouseCredentialsRejected, eval_time: 4m, exp_alerts: [] }
      - alertname: GatehouseCredentialsRejected
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, connection: slack, type: slack }
            exp_annotations:
              summary: 'The credentials of slack (slack) are missing or rejected.'
              description: >-
                `gatehouse status` names the connection and gives the platform's words. Put a working token where
                the connection reads it, restart if that is an environment variable, and confirm with `gatehouse
                doctor`. Replies are tried again meanwhile.

  - name: fires for failed work, but not a restart
    interval: 1m
    input_series:
      - series: 'gatehouse_failures_total{work="turn"}'
        values: 0x5 1x10
      - series: 'gatehouse_failures_total{work="delivery"}'
        values: 3x5 0x10
    alert_rule_test:
      - { alertname: GatehouseFailedWork, eval_time: 4m, exp_alerts: [] }
      - alertname: GatehouseFailedWork
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: warning, work: turn }
            exp_annotations:
              summary: 'Work was given up in the last 15 minutes: turn.'
              description: >-
                Search the log for errors. A failed turn names its cause, most often the key, quota or outage of the
                model, and its sender has had a notice. A failed delivery keeps its text and the platform's error in
                the table `deliveries`. An event that could not be stored is in `set_aside_events`, and is a bug to
                report. None of these is tried again.

  - name: fires for a server that one process cannot read
    interval: 1m
    input_series:
      - series: 'gatehouse_server_up{server="postgres",instance="a"}'
        values: 1x4 0x10
      - series: 'gatehouse_server_up{server="postgres",instance="b"}'
        values: 1x14
    alert_rule_test:
      - { alertname: GatehouseServerUnreachable, eval_time: 4m, exp_alerts: [] }
      - alertname: GatehouseServerUnreachable
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, server: postgres }
            exp_annotations:
              summary: 'A Gatehouse process cannot read postgres.'
              description: >-
                Check that the server runs, has disk space and can be reached from every service. Without NATS, new
                messages are refused. Without Postgres or Redis, they wait. The gauges of that server are missing
                meanwhile, so other alerts may stay quiet. Gatehouse reconnects by itself.

  - name: fires for the end of all metrics
    interval: 1m
    input_series:
      - series: 'gatehouse_server_up{server="nats"}'
        values: 1x4 stale
    alert_rule_test:
      - { alertname: GatehouseMetricsMissing, eval_time: 4m, exp_alerts: [] }
      - alertname: GatehouseMetricsMissing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: 'No Gatehouse process is being scraped.'
              description: >-
                Either every service is down, or Prometheus cannot reach them. Check the services, that each has
                `--metrics-port` and a `--host` that Prometheus can reach, and the page of targets in Prometheus. No
                other alert can fire until this is mended.
