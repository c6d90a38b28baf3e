{{- range $component, $workload := include "gatehouse.workloads" . | fromYaml }}
{{- $name := printf "%s-%s" (include "gatehouse.name" $) $component }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %s" (include "gatehouse.selector" $) $component }}
{{- $isServing := has $workload.service (list "webhooks" "api") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  {{- if not $workload.autoscaling.enabled }}
  replicas: {{ $workload.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
        gatehouse/service: {{ $workload.service }}
      annotations: {{ toJson $workload.podAnnotations }}
    spec:
      # A drain takes up to 25 s, after the pause below.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      {{- include "gatehouse.pod" (list $ $workload) | nindent 6 }}
        {{- if not $.Values.bot.inImage }}
        - name: bot
          configMap:
            name: {{ include "gatehouse.botConfigMap" $ }}
            items:
              {{- range $path, $_ := include "gatehouse.botFiles" $ | fromJson }}
              - { key: {{ replace "/" "__" $path | quote }}, path: {{ quote $path }} }
              {{- end }}
        {{- end }}
      initContainers:
        - name: wait-for-schema
          command: [sh, -c, 'until gatehouse migrate /tmp --check; do sleep 2; done']
          {{- include "gatehouse.container" (list $ $workload) | nindent 10 }}
      containers:
        - name: gatehouse
          args:
            - run
            - {{ $workload.service }}
            - /bot
            - --host=0.0.0.0
            - --port=3000
            - --metrics-port=9464
            {{- with $workload.types }}
            - --types={{ join "," . }}
            {{- end }}
          ports:
            - { name: http, containerPort: 3000 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          {{- if $isServing }}
          # Requests keep coming until the proxies have heard that the pod is leaving.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          {{- end }}
          {{- with $.Values.bot.existingSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: { name: {{ . }} }
            {{- end }}
          {{- end }}
          {{- include "gatehouse.container" (list $ $workload) | nindent 10 }}
            {{- if not $.Values.bot.inImage }}
            - { name: bot, mountPath: /bot, readOnly: true }
            {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- if $isServing }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports: [{ name: http, port: 80, targetPort: http }]
{{- end }}
{{- end }}
