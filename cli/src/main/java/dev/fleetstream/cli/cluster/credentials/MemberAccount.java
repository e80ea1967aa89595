package dev.fleetstream.cli.cluster.credentials;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The ServiceAccount by which a member is reached, and what `cluster add` makes for it there.
 *
 * @param name of the ClusterRoleBinding and, with a suffix, of the token's Secret
 * @param serviceAccount the same, unless the account is the user's and only its token was made
 */
public record MemberAccount(String namespace, String name, String serviceAccount) {
  static final ApiPath ACCOUNTS = ApiPath.of("v1", "serviceaccounts");
  static final ApiPath BINDINGS = ApiPath.of("rbac.authorization.k8s.io/v1", "clusterrolebindings");

  /** Release 0.1.0 gave every account this name, and annotated nothing. */
  static final MemberAccount FIRST_RELEASE = made("kube-system", "fleetstream");

  public static final MemberAccount AGENT =
      made(WellKnownKeys.AGENT_NAMESPACE, "fleetstream-agent");

  /** An object as it was read. */
  record Part(ApiPath path, ObjectNode live) {
    @Override
    public String toString() {
      return describe(Json.text(live, "/kind"), path);
    }
  }

  public static MemberAccount made(String namespace, String name) {
    return new MemberAccount(namespace, name, name);
  }

  static String describe(String kind, ApiPath path) {
    return kind + " " + (path.namespace().isEmpty() ? "" : path.namespace() + "/") + path.name();
  }

  public boolean isUsersOwn() {
    return !serviceAccount.equals(name);
  }

  public String userName() {
    return "system:serviceaccount:" + namespace + ":" + serviceAccount;
  }

  ApiPath path() {
    return ACCOUNTS.in(namespace).named(serviceAccount);
  }

  public ApiPath binding() {
    return BINDINGS.named(name);
  }

  ApiPath tokenSecret() {
    return ApiPath.SECRETS.in(namespace).named(name + "-token");
  }

  /** Those of its objects that exist and that `cluster add` made. The binding comes last. */
  public List<Part> partsOn(BlockingClient member) {
    List<ApiPath> paths =
        isUsersOwn()
            ? List.of(tokenSecret())
            : List.of(tokenSecret(), path(), ApiPath.NAMESPACES.named(namespace), binding());
    List<Part> parts = new ArrayList<>();
    for (ApiPath path : paths) {
      member.find(path).ifPresent(live -> parts.add(new Part(path, live)));
    }
    if (equals(FIRST_RELEASE)) {
      parts.removeIf(part -> part.path().resource().equals("namespaces"));
      // An apply of nothing but a name leaves no field manager on the ServiceAccount.
      Optional<Part> evidence =
          parts.stream().filter(part -> !part.path().equals(path())).reduce((first, last) -> last);
      return evidence.filter(part -> wasWrittenByCommand(part.live())).isPresent()
          ? parts
          : List.of();
    }
    return equals(AGENT) ? parts : parts.stream().filter(this::isMarked).toList();
  }

  /** The command that deletes it by hand. */
  public String deletion() {
    if (equals(AGENT)) {
      return "kubectl delete clusterrolebinding/%s namespace/%s".formatted(name, namespace);
    }
    String secret = "kubectl -n %s delete secret/%s".formatted(namespace, tokenSecret().name());
    if (isUsersOwn()) {
      return secret;
    }
    return "%s serviceaccount/%s clusterrolebinding/%2$s%s"
        .formatted(secret, name, hasOwnNamespace() ? " namespace/" + namespace : "");
  }

  private boolean isMarked(Part part) {
    return part.live().at("/metadata/annotations").has(WellKnownKeys.MEMBER)
        && (!part.path().resource().equals("namespaces") || hasOwnNamespace());
  }

  /** One that the user named may have come to hold other things. */
  private boolean hasOwnNamespace() {
    return namespace.startsWith(name + "-");
  }

  private static boolean wasWrittenByCommand(JsonNode live) {
    List<String> creators =
        live.at("/metadata/managedFields")
            .valueStream()
            .filter(
                entry ->
                    entry.path("fieldsV1").has("f:roleRef") || entry.path("fieldsV1").has("f:type"))
            .map(entry -> Json.text(entry, "/manager"))
            .toList();
    return creators.equals(List.of(BlockingClient.FIELD_MANAGER));
  }

  @Override
  public String toString() {
    return (isUsersOwn() ? "the token of " : "")
        + "the ServiceAccount "
        + namespace
        + "/"
        + serviceAccount;
  }
}
