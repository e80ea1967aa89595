package dev.fleetstream.cli.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** One permission. An empty namespace or name stands for all. */
record Permission(String verb, String group, String resource, String namespace, String name) {
  private static final ApiPath REVIEWS =
      ApiPath.of("authorization.k8s.io/v1", "selfsubjectaccessreviews");

  static List<Permission> to(String verbs, String group, String resource, String namespace) {
    return to(verbs, group, resource, namespace, "");
  }

  static List<Permission> to(String verbs, String group, ApiPath object) {
    return to(verbs, group, object.resource(), object.namespace(), object.name());
  }

  private static List<Permission> to(
      String verbs, String group, String resource, String namespace, String name) {
    return Stream.of(verbs.split(",", -1))
        .map(verb -> new Permission(verb, group, resource, namespace, name))
        .toList();
  }

  /** The permissions that SelfSubjectAccessReviews deny. */
  static CompletableFuture<List<Permission>> missing(
      ApiClient client, List<Permission> permissions) {
    List<CompletableFuture<Optional<Permission>>> answers =
        permissions.stream()
            .map(
                permission ->
                    client
                        .create(REVIEWS, permission.review())
                        .thenApply(
                            review ->
                                Optional.of(permission)
                                    .filter(
                                        unused -> !review.at("/status/allowed").asBoolean(false))))
            .toList();
    return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
        .thenApply(all -> answers.stream().flatMap(answer -> answer.join().stream()).toList());
  }

  static String describe(List<Permission> permissions) {
    return permissions.stream()
        .collect(
            groupingBy(
                Permission::target,
                LinkedHashMap::new,
                Collectors.mapping(Permission::verb, joining(", "))))
        .entrySet()
        .stream()
        .map(verbs -> verbs.getValue() + " " + verbs.getKey())
        .collect(joining("; "));
  }

  private String target() {
    return (resource.equals("*") ? "every kind" : resource)
        + (name.isEmpty() ? "" : "/" + name)
        + (namespace.isEmpty() ? "" : " in " + namespace);
  }

  private ObjectNode review() {
    ObjectNode review =
        Json.object()
            .put("apiVersion", REVIEWS.apiVersion())
            .put("kind", "SelfSubjectAccessReview");
    String[] parts = resource.split("/", 2);
    review
        .putObject("spec")
        .putObject("resourceAttributes")
        .put("verb", verb)
        .put("group", group)
        .put("resource", parts[0])
        .put("subresource", parts.length > 1 ? parts[1] : "")
        .put("namespace", namespace)
        .put("name", name);
    return review;
  }
}
