{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $name := include "gatehouse.name" $ }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "gatehouse.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{ port: 9464 }]
      from: {{ toJson .metricsFrom }}
    {{- if $.Values.servers.bundled }}
    - ports: [{ port: 4222 }, { port: 6379 }, { port: 5432 }]
      from:
        - podSelector:
            matchLabels: {{- include "gatehouse.selector" $ | nindent 14 }}
    {{- end }}
  {{- with .egress }}
  egress:
    - to:
        - podSelector:
            matchLabels: {{- include "gatehouse.selector" $ | nindent 14 }}
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-http
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "gatehouse.selector" $ | nindent 6 }}
    matchExpressions: [{ key: gatehouse/service, operator: In, values: [webhooks, api] }]
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 3000 }]
      from: {{ toJson .httpFrom }}
{{- end }}
{{- end }}
