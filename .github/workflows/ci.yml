name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
        env:
          GATEHOUSE_TEST_SERVERS: containers

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --detach --wait --scale connector=3
      - name: Answer a message
        run: |
          curl --silent --show-error --fail --max-time 60 http://127.0.0.1:3000/agent/invoke -d '{"input": "hello"}' |
            grep 'You said: hello'
      - name: Find the dashboards in Grafana
        run: |
          password=$(docker compose exec -T grafana cat /secrets/grafana/password)
          curl --silent --show-error --fail --user "admin:$password" 'http://127.0.0.1:3002/api/search?type=dash-db' |
            jq --exit-status 'length > 0'
      - if: failure()
        run: docker compose logs
      - if: always()
        run: docker compose down --volumes
