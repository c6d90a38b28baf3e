{{- $name := include "gatehouse.name" . }}
{{- $labels := merge (deepCopy .Values.monitoring.labels) (include "gatehouse.labels" . | fromYaml) }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  labels:
    {{- include "gatehouse.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  # A pod that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector: {{- include "gatehouse.selector" . | nindent 4 }}
  ports: [{ name: metrics, port: 9464, targetPort: metrics }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "gatehouse.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  # The operator adds a "service" label, which must not replace ours.
  endpoints: [{ port: metrics, interval: 15s, honorLabels: true }]
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "files/alerts.yml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboards
  labels: {{ merge (dict "grafana_dashboard" "1") $labels | toJson }}
data: {{- (.Files.Glob "files/dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
