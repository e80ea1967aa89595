# Packs the distribution that `mvn package` builds.
FROM eclipse-temurin:25-jre
COPY cli/target/dist /opt/fleetstream
# Open to any user, so that a container can run as the owner of a mounted kubeconfig.
RUN install -d -m 1777 /data
USER 65532:65532
ENV FLEETSTREAM_DATA_DIR=/data FLEETSTREAM_BIND=0.0.0.0
ENTRYPOINT ["/opt/fleetstream/bin/fleetstream"]
