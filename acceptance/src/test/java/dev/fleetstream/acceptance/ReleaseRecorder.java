package dev.fleetstream.acceptance;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.fleetstream.acceptance.ChartOutline.Template;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.AuditedWrite;
import dev.fleetstream.testkit.TestCluster;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Follows a release through the API server's audit log, whichever tool writes it. */
final class ReleaseRecorder implements AutoCloseable {
  /** What the API server chooses. Whether these last tells whether an object was made anew. */
  private static final Pattern ASSIGNED =
      Pattern.compile(
          "/metadata/uid|.*controller-uid"
              + "|/spec/(clusterIP|clusterIPs/\\d+|ports/\\d+/nodePort|healthCheckNodePort)");

  private record Target(String resource, String namespace, String name) {
    boolean isHelmRecord() {
      return name.startsWith("sh.helm.release.v1.");
    }

    String key() {
      return (resource + "/" + namespace + "/" + name).replace("//", "/");
    }
  }

  private final TestCluster cluster;
  private final String release;
  private final ChartOutline outline;
  private final Set<Target> written = new HashSet<>();
  private final Map<String, String> origins = new HashMap<>();
  private final Map<String, String> generatedNames = new HashMap<>();
  private Instant readUntil = Instant.now();

  ReleaseRecorder(TestCluster cluster, String release, ChartOutline outline) {
    this.cluster = cluster;
    this.release = release;
    this.outline = outline;
  }

  ReleaseSnapshot after(String step) {
    List<String> hooks = hooks(newWrites());
    Map<String, JsonNode> objects = new TreeMap<>();
    Map<String, String> generated = new TreeMap<>();
    for (Target target : written.stream().sorted(comparing(Target::key)).toList()) {
      Optional<JsonNode> live = target.isHelmRecord() ? Optional.empty() : live(target);
      if (live.isEmpty() || live.get().path("metadata").has("deletionTimestamp")) {
        continue;
      }
      Optional<Template> template = outline.find(target.resource(), target.name());
      String name =
          template
              .filter(Template::generatesName)
              .map(each -> alias(target, each, step))
              .orElse(target.name());
      String key = new Target(target.resource(), target.namespace(), name).key();
      ObjectNode object = Json.parseObject(live.get().toString().replace(target.name(), name));
      object.remove("status");
      object
          .withObjectProperty("metadata")
          .remove(List.of("managedFields", "resourceVersion", "generation", "creationTimestamp"));
      Set<String> places = template.map(outline::generatedIn).orElse(Set.of());
      String origin = step + " " + key + " ";
      origins.putIfAbsent(Json.text(object, "/metadata/uid"), origin + "/metadata/uid");
      objects.put(key, mask(object, "", places, origin));
      places.forEach(place -> generated.put(key + " " + place, Json.text(object, place)));
    }
    return new ReleaseSnapshot(objects, generated, hooks);
  }

  /** Deletes what is left of the release, but for its namespace. */
  @Override
  public void close() {
    newWrites();
    written.stream()
        .filter(target -> live(target).isPresent())
        .collect(
            groupingBy(
                Target::namespace, mapping(each -> each.resource() + "/" + each.name(), toList())))
        .forEach(
            (namespace, objects) ->
                cluster.kubectl(
                    Stream.concat(
                            Stream.of("delete", "--ignore-not-found", "--namespace=" + namespace),
                            objects.stream())
                        .toArray(String[]::new)));
  }

  private Optional<JsonNode> live(Target target) {
    return cluster.get(target.resource(), target.namespace(), target.name());
  }

  private List<AuditedWrite> newWrites() {
    List<AuditedWrite> writes =
        cluster.writesBy("").stream()
            .filter(write -> write.time().isAfter(readUntil))
            .filter(write -> write.code() < 300 && !write.dryRun() && isOfRelease(write))
            .sorted(comparing(AuditedWrite::time))
            .toList();
    for (AuditedWrite write : writes) {
      readUntil = write.time();
      // A CRD takes a moment to go, and close() has to await that.
      if (write.verb().equals("delete") && !write.resource().equals("customresourcedefinitions")) {
        written.remove(target(write));
      } else if (!write.name().isEmpty()) {
        // A Job with a generated name shows its name when it completes.
        written.add(target(write));
      }
    }
    return writes;
  }

  private boolean isOfRelease(AuditedWrite write) {
    if (write.resource().equals("namespaces") && write.name().equals(release)) {
      return false;
    }
    return write.namespace().equals(release)
        || write.name().contains(release)
        || (write.namespace().matches("|kube-system")
            && outline.find(write.resource(), write.name()).isPresent());
  }

  private List<String> hooks(List<AuditedWrite> writes) {
    List<String> events = new ArrayList<>();
    for (AuditedWrite write : writes) {
      Optional<Template> hook = outline.find(write.resource(), write.name()).filter(Template::hook);
      if (hook.isPresent()) {
        events.add(action(write) + " " + hook.get().kind() + " " + hook.get().name());
      } else if (write.subresource().isEmpty()
          && !target(write).isHelmRecord()
          && (events.isEmpty()
              || !events.get(events.size() - 1).equals(ReleaseSnapshot.OTHER_OBJECTS))) {
        events.add(ReleaseSnapshot.OTHER_OBJECTS);
      }
    }
    // Deletions that follow one another need no order.
    for (int start = 0, end = 0; end <= events.size(); end++) {
      if (end == events.size() || !events.get(end).startsWith("delete ")) {
        events.subList(start, end).sort(null);
        start = end + 1;
      }
    }
    return events;
  }

  private static String action(AuditedWrite write) {
    if (write.subresource().equals("status")) {
      return "complete";
    }
    return write.verb().equals("delete") ? "delete" : write.code() == 201 ? "create" : "update";
  }

  private static Target target(AuditedWrite write) {
    return new Target(write.resource(), write.namespace(), write.name());
  }

  private String alias(Target target, Template template, String step) {
    String start = template.name() + step + "-";
    long earlier = generatedNames.values().stream().filter(each -> each.startsWith(start)).count();
    return generatedNames.computeIfAbsent(target.key(), key -> start + (earlier + 1));
  }

  /** Replaces each generated value by where it was first seen, which is alike on both sides. */
  private JsonNode mask(JsonNode node, String place, Set<String> generated, String origin) {
    if (node instanceof ObjectNode object) {
      for (String field : object.propertyNames().stream().sorted().toList()) {
        String inner = place + "/" + field.replace("~", "~0").replace("/", "~1");
        object.set(field, mask(object.get(field), inner, generated, origin));
      }
    } else if (node instanceof ArrayNode array) {
      for (int i = 0; i < array.size(); i++) {
        array.set(i, mask(array.get(i), place + "/" + i, generated, origin));
      }
    } else if ((generated.contains(place) || ASSIGNED.matcher(place).matches())
        && !node.asString("").matches("|None")) {
      return StringNode.valueOf(origins.computeIfAbsent(node.asString(), it -> origin + place));
    }
    return node;
  }
}
