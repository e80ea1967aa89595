package dev.fleetstream.sandbox.workloads;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.sandbox.admin.AdminEndpoint;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Stands in for the kubelet and the workload controllers: watches workloads, writes status. */
public final class WorkloadSimulator implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(WorkloadSimulator.class);
  private static final long RETRY_MILLIS = 300;

  private final String cluster;
  private final AdminEndpoint server;
  private final List<Thread> threads = new ArrayList<>();
  private volatile boolean closed;

  private WorkloadSimulator(String cluster, AdminEndpoint server) {
    this.cluster = cluster;
    this.server = server;
  }

  public static WorkloadSimulator start(
      String cluster, AdminEndpoint server, List<WorkloadKind> kinds) {
    WorkloadSimulator simulator = new WorkloadSimulator(cluster, server);
    for (WorkloadKind kind : kinds) {
      Thread thread =
          new ThreadFactoryBuilder()
              .setNameFormat("sandbox-" + cluster + "-" + kind.resource())
              .setDaemon(true)
              .build()
              .newThread(() -> simulator.run(kind));
      simulator.threads.add(thread);
      thread.start();
    }
    return simulator;
  }

  /** A thread that is reading a watch ends when the API server does. */
  @Override
  public void close() {
    closed = true;
    threads.forEach(Thread::interrupt);
  }

  private void run(WorkloadKind kind) {
    try {
      while (!closed) {
        try {
          listAndWatch(kind);
        } catch (IOException | JacksonException e) {
          log.debug("{}: lost the watch on {}; listing again", cluster, kind.resource(), e);
        }
        Thread.sleep(RETRY_MILLIS);
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  private void listAndWatch(WorkloadKind kind) throws IOException, InterruptedException {
    JsonNode list = server.get(kind.collectionPath());
    for (JsonNode object : list.path("items")) {
      updateStatus(kind, object);
    }
    String watch =
        kind.collectionPath()
            + "?watch=true&resourceVersion="
            + list.at("/metadata/resourceVersion").asString();
    try (BufferedReader events =
        new BufferedReader(new InputStreamReader(server.stream(watch), UTF_8))) {
      for (String line = events.readLine(); line != null && !closed; line = events.readLine()) {
        JsonNode event = JsonMapper.shared().readTree(line);
        if (event.path("type").asString().matches("ADDED|MODIFIED")) {
          updateStatus(kind, event.path("object"));
        }
      }
    }
  }

  private void updateStatus(WorkloadKind kind, JsonNode object)
      throws IOException, InterruptedException {
    Optional<ObjectNode> status = SimulatedStatus.change(kind, object, Instant.now());
    if (status.isEmpty()) {
      return;
    }
    ObjectNode patch = JsonMapper.shared().createObjectNode().set("status", status.get());
    patch.putObject("metadata").set("resourceVersion", object.at("/metadata/resourceVersion"));
    String path = kind.statusPath(object);
    HttpResponse<String> answer = send(path, patch);
    // Kubernetes 1.30 refuses the condition that later ones demand.
    if (answer.statusCode() == 422 && answer.body().contains(SimulatedStatus.CRITERIA_MET)) {
      status
          .get()
          .withArrayProperty("conditions")
          .removeIf(
              condition -> condition.path("type").asString().equals(SimulatedStatus.CRITERIA_MET));
      answer = send(path, patch);
    }
    int code = answer.statusCode();
    if (code == 429 || code > 500) {
      throw new IOException("HTTP " + code + " for " + path);
    }
    // After 404 and 409 a newer event is on its way. A 500 is most often a webhook with no Pods
    // behind it, and listing again for that would starve the other objects.
    if (code != 200 && code != 404 && code != 409) {
      log.warn("{}: cannot simulate {}: HTTP {}: {}", cluster, path, code, answer.body());
    }
  }

  private HttpResponse<String> send(String path, JsonNode patch)
      throws IOException, InterruptedException {
    return server.send(
        "PATCH",
        path + "?fieldManager=" + AdminEndpoint.USER_AGENT,
        "application/merge-patch+json",
        patch);
  }
}
