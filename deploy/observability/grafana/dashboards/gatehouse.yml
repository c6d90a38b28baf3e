apiVersion: 1
providers:
  - name: Gatehouse
    folder: Gatehouse
    type: file
    options:
      path: /var/lib/grafana/dashboards
