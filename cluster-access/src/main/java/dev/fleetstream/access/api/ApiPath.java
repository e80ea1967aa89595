package dev.fleetstream.access.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.schemas.resource.FleetKind;
import java.net.URLEncoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Addresses a collection, an object or a subresource. A part that does not apply is empty. */
public record ApiPath(
    String apiVersion, String resource, String namespace, String name, String subresource) {
  public static final ApiPath NAMESPACES = of("v1", "namespaces");
  public static final ApiPath SECRETS = of("v1", "secrets");
  public static final ApiPath CONFIG_MAPS = of("v1", "configmaps");
  public static final ApiPath DEFINITIONS =
      of("apiextensions.k8s.io/v1", "customresourcedefinitions");

  /** All objects of a resource, such as "apps/v1" and "deployments". */
  public static ApiPath of(String apiVersion, String resource) {
    return new ApiPath(apiVersion, resource, "", "", "");
  }

  public static ApiPath of(FleetKind kind) {
    return of(FleetKind.API_VERSION, kind.plural());
  }

  public static ApiPath of(ObjectRef object, String resource) {
    return of(object.getApiVersion(), resource).in(object.getNamespace()).named(object.getName());
  }

  public ApiPath in(String namespace) {
    return new ApiPath(apiVersion, resource, namespace, name, subresource);
  }

  public ApiPath named(String name) {
    return new ApiPath(apiVersion, resource, namespace, name, subresource);
  }

  /** Null or empty addresses the object itself. */
  public ApiPath subresource(@Nullable String subresource) {
    return new ApiPath(apiVersion, resource, namespace, name, requireNonNullElse(subresource, ""));
  }

  /** The path in a URL. */
  public String text() {
    StringBuilder path = new StringBuilder(root(apiVersion));
    if (!namespace.isEmpty()) {
      path.append("/namespaces").append(segment(namespace));
    }
    path.append(segment(resource));
    if (!name.isEmpty() || !subresource.isEmpty()) {
      path.append(segment(name));
    }
    return subresource.isEmpty() ? path.toString() : path + segment(subresource);
  }

  /** Without a name, a request that is meant for one object would reach them all. */
  public String objectText() {
    if (name.isEmpty()) {
      throw invalid(name);
    }
    return text();
  }

  public static String root(String apiVersion) {
    int slash = apiVersion.indexOf('/');
    return slash < 0
        ? "/api" + segment(apiVersion)
        : "/apis"
            + segment(apiVersion.substring(0, slash))
            + segment(apiVersion.substring(slash + 1));
  }

  public static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  /** The server routes on the decoded path, so no escaping makes these part of a name. */
  private static String segment(String text) {
    if (text.isEmpty()
        || text.equals(".")
        || text.equals("..")
        || text.contains("/")
        || text.contains("%")) {
      throw invalid(text);
    }
    return "/" + escape(text);
  }

  private static StatusException invalid(String text) {
    return new StatusException(
        400,
        "BadRequest",
        "\"%s\" is not a valid name: it may not be empty, \".\" or \"..\", nor contain \"/\" or \"%%\""
            .formatted(text),
        List.of());
  }
}
