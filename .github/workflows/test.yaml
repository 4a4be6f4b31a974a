name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    # Debian, because its Chromium and Prometheus are plain packages.
    container:
      image: python:3.11-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run

  live-weaviate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    services:
      weaviate:
        image: semitechnologies/weaviate:1.38.11
        ports: ["8080:8080", "50051:50051"]
        env:
          AUTHENTICATION_APIKEY_ENABLED: "true"
          AUTHENTICATION_APIKEY_ALLOWED_KEYS: for-this-run-only
          AUTHENTICATION_APIKEY_USERS: tests
          AUTOSCHEMA_ENABLED: "false"
          DISABLE_TELEMETRY: "true"
          PERSISTENCE_DATA_PATH: /var/lib/weaviate
        options: >-
          --health-cmd "wget -q --spider http://localhost:8080/v1/.well-known/ready"
          --health-interval 3s --health-retries 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - run: make setup
      - run: .venv/bin/pytest tests/core -m live
        env:
          GITMCP_WEAVIATE_URL: http://localhost:8080
          GITMCP_WEAVIATE_API_KEY: for-this-run-only

  kind:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
      - uses: helm/kind-action@v1
        with: {cluster_name: gitmcp}
      - run: docker build --tag gitmcp-platform:ci .
      - run: kind load docker-image gitmcp-platform:ci --name gitmcp
      - run: bash .ci/kind-story
      - name: Show what the cluster was doing
        if: failure()
        run: |
          kubectl get gitmcprepos,pods,jobs --all-namespaces -o wide
          kubectl logs --namespace gitmcp --selector app.kubernetes.io/instance=gitmcp --prefix --tail 200
