# A farm on one host. It needs three passwords in .env: see docs/farm/compose.md.
name: kernelfarm

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *confined
  build: {context: ., target: worker, args: {VERSION: "${KFARM_VERSION:-devel}"}}
  networks: [farm]
  environment:
    KFARM_SERVER: http://orchestrator:7480
    KFARM_INSECURE_HTTP: "true" # This traffic never leaves the host.
    KFARM_DATA_DIR: /var/lib/kfarm
    KFARM_NAME: ${KFARM_WORKER_NAME:-compose-cpu}

services:
  postgres:
    image: postgres:17.11-alpine
    restart: unless-stopped
    networks: [services]
    # Temporal's four services each keep a pool.
    command: [postgres, -c, max_connections=250]
    shm_size: 256m
    # 1 GiB for each process, so that a query which needs more fails alone.
    ulimits: {data: 1073741824}
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/farm/compose.md shows}
      KFARM_DB_PASSWORD: ${KFARM_DB_PASSWORD:?set it in .env, as docs/farm/compose.md shows}
      TEMPORAL_DB_PASSWORD: ${TEMPORAL_DB_PASSWORD:?set it in .env, as docs/farm/compose.md shows}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # Over TCP, which stays closed until databases.sql has run.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 10s
      start_period: 2m

  # Creates or upgrades Temporal's tables, then ends.
  temporal-schema:
    <<: *confined
    image: temporalio/admin-tools:1.32.1
    networks: [services]
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: ${TEMPORAL_DB_PASSWORD:?set it in .env, as docs/farm/compose.md shows}
    entrypoint: [sh, -ec]
    command:
      - |
        migrate() {
          temporal-sql-tool --database "$$1" setup-schema --version 0.0
          temporal-sql-tool --database "$$1" update-schema --schema-name "postgresql/v12/$$2"
        }
        migrate temporal temporal
        migrate temporal_visibility visibility

  temporal:
    <<: *confined
    image: temporalio/server:1.32.1
    restart: unless-stopped
    networks: [services]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      DB_PORT: "5432"
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DB_PASSWORD:?set it in .env, as docs/farm/compose.md shows}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/settings.yaml
      TEMPORAL_ALLOW_NO_AUTH: "true"
      LOG_LEVEL: warn
    volumes:
      - ./deploy/temporal-compose.yaml:/etc/temporal/settings.yaml:ro
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 10s
      start_period: 2m

  temporal-ui:
    <<: *confined
    image: temporalio/ui:2.54.1
    restart: unless-stopped
    networks: [services]
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: kfarm
      # It has no login.
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports: ["127.0.0.1:8233:8080"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
      interval: 30s
      start_period: 1m

  orchestrator:
    <<: *confined
    build: {context: ., target: orchestrator, args: {VERSION: "${KFARM_VERSION:-devel}"}}
    restart: unless-stopped
    networks: [services, farm]
    depends_on:
      postgres: {condition: service_healthy}
      temporal: {condition: service_healthy}
    command: [serve, --listen, "0.0.0.0:7480", --insecure-http]
    environment:
      KFARM_DATA_DIR: /var/lib/kfarm
      KFARM_STORE: /var/lib/kfarm/files
      KFARM_DATABASE_URL: postgres://orchestrator@postgres:5432/farm?sslmode=disable
      PGPASSWORD: ${KFARM_DB_PASSWORD:?set it in .env, as docs/farm/compose.md shows}
      KFARM_TEMPORAL_ADDRESS: temporal:7233
      KFARM_TEMPORAL_NAMESPACE: kfarm
    # The one port for the network, also for psql and Grafana. It has no TLS, so it waits for a proxy or for KFARM_PUBLISH.
    ports: ["${KFARM_PUBLISH:-127.0.0.1:7480}:7480"]
    volumes:
      - orchestrator:/var/lib/kfarm
    healthcheck:
      test: [CMD, curl, --fail, --silent, --show-error, --noproxy, "*", "http://127.0.0.1:7480/healthz"]
      interval: 10s
      start_period: 2m

  # Puts the machine's own token in the worker's volume, then ends. The container that runs kernels sees no other.
  enroll:
    <<: *worker
    depends_on:
      orchestrator: {condition: service_healthy}
    volumes:
      - orchestrator:/mnt/admin:ro
      - worker:/var/lib/kfarm
    entrypoint: [sh, -ec]
    command: ['KFARM_TOKEN=$$(cat /mnt/admin/admin.token) kfarm worker enroll']

  worker:
    <<: *worker
    restart: unless-stopped
    init: true
    # SIGTERM lets the current job finish.
    stop_grace_period: 30m
    depends_on:
      enroll: {condition: service_completed_successfully}
    command: [worker]
    volumes:
      - worker:/var/lib/kfarm
    healthcheck:
      # A worker listens on no port and exits when it is turned away, so what is left to check is its way to the farm.
      test: [CMD, curl, --fail, --silent, --show-error, --noproxy, "*", "http://orchestrator:7480/healthz"]
      interval: 30s

networks:
  # Temporal asks for no token, so the worker is kept off its network.
  services:
  farm:

volumes:
  postgres:
  orchestrator:
  worker:
