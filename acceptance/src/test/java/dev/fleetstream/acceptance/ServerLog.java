package dev.fleetstream.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What Fleetstream has written to a member, by the API server's own audit log. */
final class ServerLog {
  /**
   * A request that the server accepted.
   *
   * @param object such as "configmaps/a-1"
   * @param revision the {@link Blueprint}'s, which the object had afterwards; 0 if it has none
   * @param changed false for an apply that left the object as it was
   */
  record Write(
      String object,
      boolean delete,
      String uid,
      long resourceVersion,
      int revision,
      boolean changed,
      Instant time) {}

  private final Path file;
  private final List<Write> writes = new ArrayList<>();
  private long position;
  private int latestRevision;

  ServerLog(Path file) {
    this.file = file;
  }

  synchronized List<Write> writes() {
    readOn();
    return List.copyOf(writes);
  }

  synchronized int latestRevision() {
    readOn();
    return latestRevision;
  }

  private void readOn() {
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(position);
      byte[] news = in.readAllBytes();
      // The server may be in the middle of the last line.
      int end = news.length;
      while (end > 0 && news[end - 1] != '\n') {
        end--;
      }
      position += end;
      // One that was killed there has left half a line, and the next goes on behind it.
      new String(news, 0, end, UTF_8)
          .lines()
          .map(
              line ->
                  line.substring(
                      line.lastIndexOf("{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io")))
          .filter(line -> line.contains("\"userAgent\":\"fleetstream"))
          .forEach(line -> add(JsonMapper.shared().readTree(line)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void add(JsonNode event) {
    JsonNode target = event.path("objectRef");
    String name = target.path("name").asString("");
    // The hub is a member too, and has Fleetstream's own bookkeeping elsewhere.
    if (!target.path("namespace").asString(name).equals(Blueprint.NAMESPACE)
        || event.at("/responseStatus/code").asInt() >= 300
        || event.path("requestURI").asString().contains("dryRun=All")) {
      return;
    }
    String object = target.path("resource").asString() + "/" + name;
    Instant time = Instant.parse(event.path("requestReceivedTimestamp").asString());
    JsonNode answer = event.required("responseObject");
    if (event.path("verb").asString().equals("delete")) {
      writes.add(
          new Write(object, true, answer.requiredAt("/details/uid").asString(), 0, 0, true, time));
      return;
    }
    String version = answer.requiredAt("/metadata/resourceVersion").asString();
    int revision = Integer.parseInt(Blueprint.dataOf(object, answer).getOrDefault("revision", "0"));
    latestRevision = Math.max(latestRevision, revision);
    writes.add(
        new Write(
            object,
            false,
            answer.requiredAt("/metadata/uid").asString(),
            Long.parseLong(version),
            revision,
            !version.equals(event.at("/requestObject/metadata/resourceVersion").asString("")),
            time));
  }
}
