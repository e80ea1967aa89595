# The services as separate processes that share nothing but Kafka and the clusters.
#
#   mvn package -DskipTests
#   kubectl config view --minify --flatten --context hub > ~/.kube/hub
#   HUB_KUBECONFIG=~/.kube/hub RUN_AS=$(id -u) docker compose up --build
#
# The containers must be able to reach the hub and the members at the addresses in their
# kubeconfigs, so those cannot be 127.0.0.1.
name: fleetstream

x-service: &service
  build: .
  user: "${RUN_AS:-65532}"
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    kafka: {condition: service_healthy}
  environment:
    FLEETSTREAM_KAFKA: kafka:9092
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
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  event-source:
    <<: *service
    command: [event-source]
    secrets: [hub-kubeconfig]
    volumes: ["event-source:/data"]

  # It only decides, and so gets no credentials.
  reconciler:
    <<: *service
    command: [reconciler]
    environment:
      FLEETSTREAM_KAFKA: kafka:9092
    volumes: ["reconciler:/data"]

  applier:
    <<: *service
    command: [applier]
    secrets: [hub-kubeconfig]
    volumes: ["applier:/data"]

  console:
    <<: *service
    command: [console]
    secrets: [hub-kubeconfig]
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
