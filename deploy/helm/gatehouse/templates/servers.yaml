{{- if .Values.servers.bundled }}
{{- if gt (int .Values.servers.natsReplicas) 1 }}{{ fail "The bundled NATS is one server. servers.natsReplicas is for your own." }}{{ end }}
{{- $prefix := include "gatehouse.name" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $prefix }}-nats
  labels: {{- include "gatehouse.labels" . | nindent 4 }}
data:
  nats.conf: {{ .Files.Get "files/nats.conf" | toJson }}
  auth.conf: 'authorization { user: gatehouse, password: $NATS_PASSWORD }'
{{- range $server, $own := dict "nats" (dict "port" 4222 "user" 1000) "redis" (dict "port" 6379 "user" 999) "postgres" (dict "port" 5432 "user" 70) }}
{{- $values := get $.Values.servers $server }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %s" (include "gatehouse.selector" $) $server }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $prefix }}-{{ $server }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports: [{ name: {{ $server }}, port: {{ $own.port }} }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $prefix }}-{{ $server }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
spec:
  serviceName: {{ $prefix }}-{{ $server }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
    spec:
      {{- include "gatehouse.podSecurity" $own.user | nindent 6 }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if eq $server "nats" }}
        - name: config
          configMap:
            name: {{ $prefix }}-nats
            items: [{ key: nats.conf, path: nats.conf }, { key: auth.conf, path: secrets/auth.conf }]
        {{- end }}
      containers:
        - name: {{ $server }}
          image: {{ quote $values.image }}
          {{- include "gatehouse.containerSecurity" $ | nindent 10 }}
          resources:
            requests: { cpu: 100m, memory: 256Mi }
          readinessProbe:
            tcpSocket: { port: {{ $own.port }} }
            periodSeconds: 3
          env:
            {{- include "gatehouse.secretVariable" (list $ (printf "%s_PASSWORD" (upper $server))) | nindent 12 }}
          {{- if eq $server "postgres" }}
            - { name: POSTGRES_USER, value: gatehouse }
            - { name: PGDATA, value: /data/postgres }
          args: [postgres, -c, max_connections=300]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp, subPath: tmp }
            - { name: tmp, mountPath: /var/run/postgresql, subPath: run }
          {{- else if eq $server "nats" }}
          command: [nats-server, -c, /etc/nats/nats.conf]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /etc/nats }
          {{- else }}
          command:
            - sh
            - -c
            - echo "requirepass $REDIS_PASSWORD" >/tmp/auth.conf && exec redis-server /tmp/auth.conf --save '' --maxmemory-policy noeviction
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
          {{- end }}
  {{- with $values.storage }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.servers.storageClass }}
        storageClassName: {{ . }}
        {{- end }}
        resources:
          requests: { storage: {{ . }} }
  {{- end }}
{{- end }}
{{- end }}
