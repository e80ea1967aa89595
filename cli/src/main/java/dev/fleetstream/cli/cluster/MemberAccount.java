package dev.fleetstream.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.ApiPath;
import dev.fleetstream.cli.shell.Cluster;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.Base64;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A ServiceAccount on a member, for when the user's own credentials cannot be handed on. */
record MemberAccount(Cluster member, Terminal terminal) {
  private static final String NAMESPACE = "kube-system";
  private static final String NAME = "fleetstream";
  private static final String RBAC = "rbac.authorization.k8s.io";
  private static final ApiPath ACCOUNTS = ApiPath.of("v1", "serviceaccounts").in(NAMESPACE);
  private static final Duration POLL = Duration.ofMillis(200);
  private static final int POLLS = 25;

  /** Creates what is missing, says what it granted, and returns the account's token. */
  String provide() {
    member.apply(ACCOUNTS, namespaced("ServiceAccount", NAME));
    member.apply(ApiPath.of(RBAC + "/v1", "clusterrolebindings"), binding());
    terminal.note(
        """
        The context needs a credential plugin, so Fleetstream gets an account of its own on the member:
        the ServiceAccount %s/%s, granted cluster-admin by the ClusterRoleBinding %2$s,
        as plugins may hold any kind of object. Delete both to revoke it.\
        """
            .formatted(NAMESPACE, NAME));
    ObjectNode secret =
        namespaced("Secret", NAME + "-token").put("type", "kubernetes.io/service-account-token");
    secret.withObject("/metadata/annotations").put("kubernetes.io/service-account.name", NAME);
    member.apply(ApiPath.SECRETS, secret);
    ApiPath path = ApiPath.SECRETS.in(NAMESPACE).named(NAME + "-token");
    for (int poll = 0; poll < POLLS; poll++) {
      String token = Json.text(member.call("read the token", api -> api.get(path)), "/data/token");
      if (!token.isEmpty()) {
        return new String(Base64.getDecoder().decode(token), UTF_8);
      }
      Terminal.pause(POLL);
    }
    return expiringToken();
  }

  /** The second choice, because some providers cut these tokens' lives to a day. */
  private String expiringToken() {
    ObjectNode request =
        Json.object().put("apiVersion", "authentication.k8s.io/v1").put("kind", "TokenRequest");
    request.putObject("spec").put("expirationSeconds", Duration.ofDays(365).toSeconds());
    JsonNode answer =
        member.call(
            "request a token",
            api -> api.create(ACCOUNTS.named(NAME).subresource("token"), request));
    terminal.note(
        "The member issues no lasting tokens. This one expires at %s; run the command again before then."
            .formatted(Json.text(answer, "/status/expirationTimestamp")));
    return Json.text(answer, "/status/token");
  }

  private static ObjectNode binding() {
    ObjectNode binding =
        Json.object().put("apiVersion", RBAC + "/v1").put("kind", "ClusterRoleBinding");
    binding.putObject("metadata").put("name", NAME);
    binding
        .putObject("roleRef")
        .put("apiGroup", RBAC)
        .put("kind", "ClusterRole")
        .put("name", "cluster-admin");
    binding
        .putArray("subjects")
        .addObject()
        .put("kind", "ServiceAccount")
        .put("namespace", NAMESPACE)
        .put("name", NAME);
    return binding;
  }

  private static ObjectNode namespaced(String kind, String name) {
    return Json.object()
        .put("apiVersion", "v1")
        .put("kind", kind)
        .set("metadata", Json.object().put("namespace", NAMESPACE).put("name", name));
  }
}
