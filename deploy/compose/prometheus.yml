global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - /etc/prometheus/alerts.yml
scrape_configs:
  - job_name: gatehouse
    # A service's name has one address for each replica.
    dns_sd_configs:
      - names: [webhooks, connector, orchestrator, runner, egress, api]
        type: A
        port: 9464
        refresh_interval: 10s
