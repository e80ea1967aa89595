package dev.fleetstream.access;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What a cluster serves.
 *
 * @param apis every version of every kind that can be listed, watched and patched, sorted
 * @param failedApiVersions those whose kinds are unknown, which is not the same as absent
 * @param otherApis all else that Helm would count, as "group/version" and "group/version/Kind",
 *     sorted
 */
public record Discovery(
    List<ApiResource> apis, List<String> failedApiVersions, List<String> otherApis) {
  private static final String ACCEPT =
      "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," + Request.JSON;
  private static final Set<String> VERBS = Set.of("list", "watch", "patch");

  /** Two requests where discovery is aggregated, and one more for each API version where not. */
  public static CompletableFuture<Discovery> of(ApiClient client) {
    return merge(Stream.of("/api", "/apis").map(path -> root(client, path)).toList());
  }

  public Optional<ApiResource> find(String apiVersion, String kind) {
    return apis.stream()
        .filter(api -> api.getApiVersion().equals(apiVersion) && api.getKind().equals(kind))
        .findFirst();
  }

  private static CompletableFuture<Discovery> root(ApiClient client, String path) {
    return client
        .call(() -> Request.get(path, ACCEPT))
        .thenCompose(
            answer ->
                switch (Json.text(answer, "/kind")) {
                  case "APIGroupDiscoveryList" -> completedFuture(aggregated(answer));
                  case "APIVersions" -> legacy(client, answer.path("versions").valueStream());
                  case "APIGroupList" ->
                      legacy(
                          client,
                          answer
                              .path("groups")
                              .valueStream()
                              .flatMap(group -> group.path("versions").valueStream())
                              .map(version -> version.path("groupVersion")));
                  default ->
                      failedFuture(
                          new NoAnswerException(
                              "the server's answer at " + path + " is not a list of APIs"));
                });
  }

  private static Discovery aggregated(JsonNode answer) {
    List<ApiResource> apis = new ArrayList<>();
    List<String> failed = new ArrayList<>();
    List<String> names = new ArrayList<>();
    for (JsonNode group : answer.path("items")) {
      String name = Json.text(group, "/metadata/name");
      for (JsonNode version : group.path("versions")) {
        String apiVersion = (name.isEmpty() ? "" : name + "/") + Json.text(version, "/version");
        if (Json.text(version, "/freshness").equals("Stale")) {
          failed.add(apiVersion);
          continue;
        }
        names.add(apiVersion);
        for (JsonNode resource : version.path("resources")) {
          Stream.concat(Stream.of(resource), resource.path("subresources").valueStream())
              .map(each -> Json.text(each, "/responseKind/kind"))
              .filter(kind -> !kind.isEmpty())
              .forEach(kind -> names.add(apiVersion + "/" + kind));
          if (usable(resource)) {
            apis.add(
                new ApiResource(
                    apiVersion,
                    Json.text(resource, "/responseKind/kind"),
                    Json.text(resource, "/resource"),
                    Json.text(resource, "/scope").equals("Namespaced"),
                    lists(resource.path("subresources"), "/subresource", "status")));
          }
        }
      }
    }
    return new Discovery(apis, failed, names);
  }

  private static CompletableFuture<Discovery> legacy(
      ApiClient client, Stream<JsonNode> apiVersions) {
    return merge(
        apiVersions.map(apiVersion -> legacyVersion(client, apiVersion.asString(""))).toList());
  }

  private static CompletableFuture<Discovery> legacyVersion(ApiClient client, String apiVersion) {
    return client
        .resources(apiVersion)
        .thenApply(
            answer ->
                new Discovery(
                    answer
                        .path("resources")
                        .valueStream()
                        .filter(
                            resource ->
                                usable(resource) && !Json.text(resource, "/name").contains("/"))
                        .map(
                            resource ->
                                new ApiResource(
                                    apiVersion,
                                    Json.text(resource, "/kind"),
                                    Json.text(resource, "/name"),
                                    resource.path("namespaced").asBoolean(false),
                                    lists(
                                        answer.path("resources"),
                                        "/name",
                                        Json.text(resource, "/name") + "/status")))
                        .toList(),
                    List.of(),
                    Stream.concat(
                            Stream.of(apiVersion),
                            answer
                                .path("resources")
                                .valueStream()
                                .map(resource -> apiVersion + "/" + Json.text(resource, "/kind")))
                        .toList()))
        .exceptionally(failure -> new Discovery(List.of(), List.of(apiVersion), List.of()));
  }

  private static boolean lists(JsonNode items, String pointer, String text) {
    return items.valueStream().anyMatch(item -> Json.text(item, pointer).equals(text));
  }

  private static boolean usable(JsonNode resource) {
    return resource
        .path("verbs")
        .valueStream()
        .map(verb -> verb.asString(""))
        .toList()
        .containsAll(VERBS);
  }

  private static CompletableFuture<Discovery> merge(List<CompletableFuture<Discovery>> parts) {
    return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> sum(parts.stream().map(CompletableFuture::join).toList()));
  }

  private static Discovery sum(List<Discovery> parts) {
    List<ApiResource> apis =
        parts.stream()
            .flatMap(part -> part.apis().stream())
            .sorted(
                Comparator.comparing(ApiResource::getApiVersion)
                    .thenComparing(ApiResource::getKind)
                    .thenComparing(ApiResource::getResource))
            .toList();
    Set<String> others = new TreeSet<>();
    parts.forEach(part -> others.addAll(part.otherApis()));
    for (ApiResource api : apis) {
      others.remove(api.getApiVersion());
      others.remove(api.getApiVersion() + "/" + api.getKind());
    }
    return new Discovery(
        apis,
        parts.stream().flatMap(part -> part.failedApiVersions().stream()).sorted().toList(),
        List.copyOf(others));
  }
}
