# The cluster on one machine: export ESCBUS_SECRET=$(openssl rand -hex 32) && docker compose up --build
# The bus is at http://127.0.0.1:7420 and its mail at http://127.0.0.1:8025. Keep the secret: every key comes from it.
name: escbus

x-escbus: &escbus
  build: .
  init: true
  environment:
    ESCBUS_SECRET: ${ESCBUS_SECRET:?set it to a long random string, such as the output of openssl rand -hex 32}
    ESCBUS_PUBLIC_URL: ${ESCBUS_PUBLIC_URL:-http://127.0.0.1:7420}
    DATABASE_URL: postgres://escbus:${POSTGRES_PASSWORD:-escbus}@postgres:5432/escbus
    KAFKA_BROKERS: kafka:9092
    SCHEMA_REGISTRY_URL: http://registry:8081
    SMTP_URL: smtp://mailpit:1025
    EMAIL_FROM: escbus@example.com
  volumes:
    # The folder and not the file, which an editor replaces as it saves: a mounted file would stay the old one.
    - ${ESCBUS_CONFIG_DIR:-./examples/mandates}:/config:ro

x-service: &service
  <<: *escbus
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    provision: { condition: service_completed_successfully }
    mailpit: { condition: service_started }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7420/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
    interval: 5s
    start_period: 60s

# nginx looks each name up once, so it restarts with the services.
x-ready: &ready { condition: service_healthy, restart: true }

services:
  proxy:
    image: nginx:1.28-alpine
    restart: unless-stopped
    command: [nginx, -p, /tmp, -c, /etc/nginx/escbus.conf, -g, daemon off;]
    ports: ["127.0.0.1:7420:7420"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/escbus.conf:ro"]
    depends_on:
      { gate: *ready, router: *ready, notifier: *ready, authorization: *ready, analytics: *ready, audit: *ready }

  gate:
    <<: *service
    command: [serve, gate, --host, 0.0.0.0, --config, "/config/${ESCBUS_CONFIG_FILE:-retail.yaml}"]
  router:
    <<: *service
    command: [serve, router, --host, 0.0.0.0, --config, "/config/${ESCBUS_CONFIG_FILE:-retail.yaml}"]
  notifier:
    <<: *service
    command: [serve, notifier, --host, 0.0.0.0, --config, "/config/${ESCBUS_CONFIG_FILE:-retail.yaml}"]
  authorization:
    <<: *service
    command: [serve, authorization, --host, 0.0.0.0, --config, "/config/${ESCBUS_CONFIG_FILE:-retail.yaml}"]
  analytics:
    <<: *service
    command: [serve, analytics, --host, 0.0.0.0, --config, "/config/${ESCBUS_CONFIG_FILE:-retail.yaml}"]
  audit:
    <<: *service
    command: [serve, audit, --host, 0.0.0.0, --config, "/config/${ESCBUS_CONFIG_FILE:-retail.yaml}"]

  provision:
    <<: *escbus
    command: [provision]
    depends_on:
      kafka: { condition: service_healthy }
      registry: { condition: service_healthy }
      postgres: { condition: service_healthy }

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    # For agents on this machine.
    ports: ["127.0.0.1:9094:9094"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:9092,CONTROLLER://:9093,HOST://:9094
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:9092,HOST://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 15s
      start_period: 60s

  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    restart: unless-stopped
    ports: ["127.0.0.1:8081:8081"]
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:9092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    depends_on:
      kafka: { condition: service_healthy }
    healthcheck:
      # Not every release of the image has curl.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8081"]
      interval: 5s
      start_period: 60s

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: escbus
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-escbus}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, which the server that runs during the first start does not offer.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, escbus]
      interval: 2s
      start_period: 60s

  mailpit:
    image: axllent/mailpit:v1.27
    restart: unless-stopped
    ports: ["127.0.0.1:8025:8025"]

volumes:
  kafka:
  postgres:
