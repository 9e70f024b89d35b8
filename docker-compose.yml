# Upheld on one host. First run deploy/new-env; docs/deployment.md has the rest.
name: upheld

x-container: &container
  image: upheld:local
  pull_policy: never
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [default, stores]
  logging: &logging
    driver: local

x-part: &part
  <<: *container
  env_file: .env
  environment:
    UPHELD_DATABASE_URL: postgresql://upheld:${POSTGRES_PASSWORD:?run deploy/new-env}@postgres:5432/upheld
    UPHELD_REDIS_URL: &redis-url redis://:${REDIS_PASSWORD:?run deploy/new-env}@redis:6379/0
    UPHELD_ENCRYPTION_KEY: ${UPHELD_ENCRYPTION_KEY:?run deploy/new-env}
    UPHELD_HEARTBEAT_FILE: /tmp/heartbeat
    UPHELD_REMOVAL_LOG: /var/lib/upheld/removals.log
  volumes: ["removals:/var/lib/upheld"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  # Time for a worker to reach the end of a round, and hand its job back.
  stop_grace_period: 60s
  healthcheck: &healthcheck
    test: [CMD-SHELL, "find /tmp/heartbeat -mmin -1 | grep -q ."]
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: upheld
      POSTGRES_DB: upheld
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/new-env}
    command: [postgres, -c, max_connections=200]
    shm_size: 256m
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [stores]
    logging: *logging
    stop_grace_period: 60s
    healthcheck:
      <<: *healthcheck
      # Over TCP, since the server that sets up a new database answers on its socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432"]

  redis:
    image: valkey/valkey:8
    restart: unless-stopped
    # Nothing in it has to survive a restart.
    command: [valkey-server, --save, "", --appendonly, "no", --requirepass, "${REDIS_PASSWORD:?run deploy/new-env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/new-env}
    networks: [stores]
    logging: *logging
    healthcheck:
      <<: *healthcheck
      test: [CMD-SHELL, "valkey-cli -p 6379 ping | grep -q PONG"]

  migrate:
    <<: *part
    # The one service that builds the image, which the others share.
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args: [UPHELD_MULTILINGUAL, UPHELD_MODEL, UPHELD_MODEL_REVISION, UPHELD_MODEL_PRECISION]
    pull_policy: build
    command: [upheld, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck: {disable: true}

  api:
    <<: *part
    command: [upheld, api, --host, 0.0.0.0, --port, "8000"]
    ports: ["${API_ADDRESS:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8000/healthz"]

  interactive:
    <<: *part
    command: [upheld, worker, --queue, interactive, --concurrency, "${INTERACTIVE_SLOTS:-1}"]

  bulk:
    <<: *part
    command: [upheld, worker, --queue, bulk, --concurrency, "${BULK_SLOTS:-2}"]
    # A process's niceness counts only inside its own container.
    cpu_shares: 128

  webhooks:
    <<: *part
    command: [upheld, worker, --queue, webhooks, --concurrency, "16"]

  scheduler:
    <<: *part
    command: [upheld, scheduler]

  flower:
    <<: *container
    command: [upheld, flower, --host, 0.0.0.0, --port, "5555"]
    environment:
      UPHELD_REDIS_URL: *redis-url
      UPHELD_FLOWER_LOGIN: ${UPHELD_FLOWER_LOGIN:?run deploy/new-env}
    ports: ["${FLOWER_ADDRESS:-127.0.0.1:5555}:5555"]
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:5555/healthcheck"]

networks:
  stores:
    internal: true

volumes:
  postgres:
  removals:
