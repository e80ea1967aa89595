package dev.fleetstream.acceptance;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A hub that is its own only member, under an "up" of its own. */
final class StoredFleet implements AutoCloseable {
  final TestCluster cluster;
  final Path folder;
  private final String port = Product.freePort();
  private final Map<String, String> environment;
  private Daemon up;

  StoredFleet(String name) {
    cluster = TestClusters.shared(name).cluster(name);
    cluster.simulateWorkloads();
    folder = Product.SCRATCH.resolve(name);
    environment =
        Map.of(
            "KUBECONFIG",
            cluster.kubeconfig().toString(),
            "FLEETSTREAM_SERVER",
            "http://127.0.0.1:" + port);
  }

  static Stream<JsonNode> objects(Path release) throws IOException {
    return Json.parse(Files.readString(release.resolve("objects.json")))
        .path("items")
        .valueStream();
  }

  void start() {
    up =
        Daemon.start(
            environment,
            port,
            "up",
            "--data-dir",
            folder.toString(),
            "--partitions=1",
            "--retention=forever");
    up.awaitReady();
  }

  String run(String... arguments) {
    return Product.run(environment, arguments).succeeded().out();
  }

  /** As a backup tool would: with their managedFields and their status, and new UIDs. */
  void restore(Path release) throws IOException {
    ApiClient client = new ApiClient(Kubeconfig.own(cluster.kubeconfig(), null));
    HubSetup.installDefinitions(client);
    for (JsonNode object : objects(release).toList()) {
      ObjectRef ref = ObjectRefs.of(object);
      ApiPath path =
          ApiPath.of(ref, ref.getKind().toLowerCase(Locale.ROOT).replaceFirst("y$", "ie") + "s");
      object.withObject("/metadata").remove(List.of("uid", "resourceVersion"));
      JsonNode created = Futures.await(client.create(path.named(""), object));
      if (FleetKind.of(ref.getKind()).isPresent()) {
        ObjectNode status =
            object
                .withObject("/status")
                .put("observedGeneration", created.at("/metadata/generation").asLong());
        Futures.await(
            client.patch(
                path.subresource("status"),
                Json.array()
                    .add(
                        Json.object()
                            .put("op", "add")
                            .put("path", "/status")
                            .set("value", status))));
      }
    }
  }

  /** What plugins have made or changed, less what the server keeps count of. */
  String contents() {
    return cluster.kubectl(
        "get",
        "-A",
        "configmaps,secrets,roles,deployments",
        "--field-selector=metadata.namespace!=fleetstream,metadata.namespace!=kube-system,metadata.name!=kube-root-ca.crt",
        "-o=jsonpath={range .items[*]}{.metadata.name} {.metadata.uid} {.metadata.labels} {.data} {.rules} {.spec}{'\\n'}{end}");
  }

  @Override
  public void close() {
    if (up != null) {
      up.stop();
    }
    cluster.stop();
  }
}
