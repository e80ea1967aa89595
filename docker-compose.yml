# The services as separate processes, with Kafka and a schema registry. See docs/deploying.md.
#
#   (umask 027; kubectl config view --minify --flatten --context hub > ~/.kube/hub)
#   export HUB_KUBECONFIG=~/.kube/hub HUB_KUBECONFIG_GROUP=$(id -g)
#   docker compose up --build
#
# The containers must be able to reach the hub and the members at the addresses in their
# kubeconfigs, so those cannot be 127.0.0.1.
name: fleetstream

x-environment: &environment
  FLEETSTREAM_KAFKA: kafka:9092
  FLEETSTREAM_SCHEMA_REGISTRY: http://schema-registry:8081
  FLEETSTREAM_PORT: 8420

x-service: &service
  build: .
  restart: unless-stopped
  stop_grace_period: 1m
  read_only: true
  # Docker's default is noexec, which keeps RocksDB and SQLite from loading.
  tmpfs: ["/tmp:exec,mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: *environment
  depends_on:
    kafka: {condition: service_healthy}
    schema-registry: {condition: service_healthy}
  healthcheck:
    test: [CMD, curl, --fail-with-body, --silent, --show-error, --noproxy, "*", "http://127.0.0.1:8420/readyz"]
    interval: 10s
    timeout: 5s
    start_period: 2m

x-hub-service: &hub-service
  <<: *service
  secrets: [hub-kubeconfig]
  # A secret keeps the owner and mode that its file has on the host.
  group_add: ["${HUB_KUBECONFIG_GROUP:-65532}"]
  environment:
    <<: *environment
    FLEETSTREAM_KUBECONFIG: /run/secrets/hub-kubeconfig

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_MESSAGE_MAX_BYTES: 16777216
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # With no replica, only a sync before each answer keeps a record through a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      # The default would drop the services' offsets after a stop of 7 days.
      KAFKA_OFFSETS_RETENTION_MINUTES: 2147483647
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  schema-registry:
    image: confluentinc/cp-schema-registry:8.3.0
    restart: unless-stopped
    depends_on:
      kafka: {condition: service_healthy}
    environment:
      SCHEMA_REGISTRY_HOST_NAME: schema-registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:9092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    ports: ["127.0.0.1:8081:8081"]
    healthcheck:
      # The image is a minimal one, so this relies on the shell alone.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8081"]
      interval: 5s
      retries: 24

  event-source:
    <<: *hub-service
    command: [event-source]
    volumes: ["event-source:/data"]

  # It only decides, and so gets no credentials.
  reconciler:
    <<: *service
    command: [reconciler]
    volumes: ["reconciler:/data"]

  applier:
    <<: *hub-service
    command: [applier]
    volumes: ["applier:/data"]

  # Its readers need a token for the hub. That travels without TLS, so it is published on loopback only.
  console:
    <<: *hub-service
    command: [console]
    volumes: ["console:/data"]
    ports: ["127.0.0.1:8420:8420"]

secrets:
  hub-kubeconfig:
    file: "${HUB_KUBECONFIG:?set it to a kubeconfig for the hub that refers to no other file}"

volumes:
  kafka:
  event-source:
  reconciler:
  applier:
  console:
