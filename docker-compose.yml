# `docker compose up` needs no editing. See docs/deploy.md.
name: gatehouse

x-image: &image
  image: gatehouse:local
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-environment: &environment
  GATEHOUSE_NATS_URL_FILE: /secrets/gatehouse/nats-url
  GATEHOUSE_REDIS_URL_FILE: /secrets/gatehouse/redis-url
  GATEHOUSE_DATABASE_URL_FILE: /secrets/gatehouse/database-url
  GATEHOUSE_SEALING_KEYS_FILE: /secrets/gatehouse/sealing-keys
  OTEL_EXPORTER_OTLP_ENDPOINT: http://tempo:4318

x-service: &service
  <<: *image
  # The owner of the bot's .env, which only its owner may read.
  user: ${GATEHOUSE_UID:-1000}
  restart: unless-stopped
  stop_grace_period: 35s
  environment: *environment
  volumes:
    - ${GATEHOUSE_BOT:-./examples/quickstart}:/bot:ro
    - gatehouse-secrets:/secrets/gatehouse:ro
  depends_on:
    migrate: { condition: service_completed_successfully }
    nats: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:3000/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    timeout: 5s
    start_period: 60s

x-server: &server
  restart: unless-stopped
  depends_on:
    secrets: { condition: service_completed_successfully }

x-often: &often
  interval: 5s
  timeout: 5s
  start_period: 60s

services:
  secrets:
    <<: *image
    # Every other service of ours waits for this one, and so finds the image built.
    build: .
    pull_policy: build
    user: '0'
    network_mode: none
    entrypoint: [sh, /secrets.sh]
    environment:
      SECRETS: /secrets
      NATS_ADDRESS: nats:4222
      REDIS_ADDRESS: redis:6379
      POSTGRES_ADDRESS: postgres:5432
    volumes:
      - ./deploy/compose/secrets.sh:/secrets.sh:ro
      - gatehouse-secrets:/secrets/gatehouse
      - nats-secrets:/secrets/nats
      - redis-secrets:/secrets/redis
      - postgres-secrets:/secrets/postgres
      - grafana-secrets:/secrets/grafana

  migrate:
    <<: *image
    command: [migrate]
    environment: *environment
    volumes: ['gatehouse-secrets:/secrets/gatehouse:ro']
    depends_on:
      postgres: { condition: service_healthy }

  webhooks:
    <<: *service
    command: [run, webhooks, /bot, --host, 0.0.0.0, --port, '3000', --metrics-port, '9464']
    ports: ['127.0.0.1:${GATEHOUSE_WEBHOOKS_PORT:-3001}:3000']
  connector:
    <<: *service
    command: [run, connector, /bot, --host, 0.0.0.0, --port, '3000', --metrics-port, '9464']
  orchestrator:
    <<: *service
    command: [run, orchestrator, /bot, --host, 0.0.0.0, --port, '3000', --metrics-port, '9464']
  runner:
    <<: *service
    command: [run, runner, /bot, --host, 0.0.0.0, --port, '3000', --metrics-port, '9464']
  egress:
    <<: *service
    command: [run, egress, /bot, --host, 0.0.0.0, --port, '3000', --metrics-port, '9464']
  api:
    <<: *service
    command: [run, api, /bot, --host, 0.0.0.0, --port, '3000', --metrics-port, '9464']
    ports: ['127.0.0.1:${GATEHOUSE_API_PORT:-3000}:3000']

  nats:
    <<: *server
    image: nats:2.11-alpine
    command: [nats-server, -c, /etc/nats/nats.conf]
    volumes:
      - ./deploy/compose/nats.conf:/etc/nats/nats.conf:ro
      - nats-secrets:/etc/nats/secrets:ro
      - nats:/data
    healthcheck:
      <<: *often
      test: [CMD, wget, -qO-, 'http://127.0.0.1:8222/healthz']

  redis:
    <<: *server
    image: redis:7.4-alpine
    # All that it holds may be lost, so it keeps nothing on disk.
    command: [redis-server, /secrets/redis/auth.conf, --save, '', --maxmemory-policy, noeviction]
    volumes: ['redis-secrets:/secrets/redis:ro']
    healthcheck:
      <<: *often
      test: [CMD-SHELL, 'REDISCLI_AUTH=$$(cat /secrets/redis/password) redis-cli ping | grep -q PONG']

  postgres:
    <<: *server
    image: postgres:17-alpine
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: gatehouse
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
    volumes:
      - postgres-secrets:/secrets/postgres:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, gatehouse]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ['127.0.0.1:${GATEHOUSE_PROMETHEUS_PORT:-9090}:9090']
    volumes:
      - ./deploy/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/observability/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *often
      test: [CMD, wget, -qO-, 'http://127.0.0.1:9090/-/ready']

  tempo:
    image: grafana/tempo:2.7.2
    restart: unless-stopped
    command: [-config.file=/etc/tempo.yml]
    volumes:
      - ./deploy/compose/tempo.yml:/etc/tempo.yml:ro
      - tempo:/var/tempo

  grafana:
    <<: *server
    image: grafana/grafana:12.1.1
    ports: ['127.0.0.1:${GATEHOUSE_GRAFANA_PORT:-3002}:3000']
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
    volumes:
      - ./deploy/observability/grafana/datasources/prometheus.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/compose/grafana-tempo.yml:/etc/grafana/provisioning/datasources/tempo.yml:ro
      - ./deploy/observability/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/observability/dashboards:/etc/grafana/dashboards:ro
      - grafana-secrets:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *often
      test: [CMD, wget, -qO-, 'http://127.0.0.1:3000/api/health']

volumes:
  gatehouse-secrets:
  nats-secrets:
  redis-secrets:
  postgres-secrets:
  grafana-secrets:
  nats:
  postgres:
  prometheus:
  tempo:
  grafana:
