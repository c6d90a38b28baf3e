{{- range $component, $workload := include "gatehouse.workloads" . | fromYaml }}
{{- $name := printf "%s-%s" (include "gatehouse.name" $) $component }}
{{- with $workload.autoscaling }}
{{- if and .enabled $.Values.keda.enabled .backlogQuery }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: { name: {{ $name }} }
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    - type: cpu
      metricType: Utilization
      metadata: { value: {{ quote .cpuPercent }} }
    - type: prometheus
      metadata:
        serverAddress: {{ required "KEDA needs keda.prometheusUrl." $.Values.keda.prometheusUrl | quote }}
        query: {{ tpl .backlogQuery $ | quote }}
        threshold: {{ quote .backlogPerPod }}
{{- else if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ .cpuPercent }} }
{{- end }}
{{- end }}
{{- end }}
