package dev.fleetstream.cli.cluster.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.UndoLog;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import java.util.UUID;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes what is missing of an account on a member, with the user's own credentials. */
public record AccountSetup(BlockingClient member, String memberName, UndoLog undoLog) {
  private static final String SYSTEM = "kube-system";
  private static final String RBAC = "rbac.authorization.k8s.io";
  private static final String ACCOUNT_NAME = "kubernetes.io/service-account.name";
  private static final Duration TOKEN_CONTROLLER = Duration.ofSeconds(30);
  private static final Duration REQUESTED = Duration.ofDays(3650);
  private static final Duration RENEW_BEFORE = Duration.ofDays(365);

  /** Where an earlier run put the account, else in kube-system, else in a namespace of its own. */
  public MemberAccount place(String name) {
    Optional<ObjectNode> earlier = member.find(MemberAccount.BINDINGS.named(name));
    if (earlier.isPresent()) {
      return MemberAccount.made(Json.text(earlier.get(), "/subjects/0/namespace"), name);
    }
    MemberAccount inSystem = MemberAccount.made(SYSTEM, name);
    if (admits(inSystem.path(), object("v1", "ServiceAccount", inSystem.path()))
        && admits(inSystem.tokenSecret(), tokenSecret(inSystem))) {
      return inSystem;
    }
    // A namespace that is still terminating would refuse a member that is added again.
    return MemberAccount.made(name + "-" + UUID.randomUUID().toString().substring(0, 4), name);
  }

  public BearerToken provide(MemberAccount account) {
    boolean created = false;
    if (!account.isUsersOwn()) {
      ApiPath namespace = ApiPath.NAMESPACES.named(account.namespace());
      ensure(namespace, object("v1", "Namespace", namespace));
      created = ensure(account.path(), object("v1", "ServiceAccount", account.path()));
      ensure(account.binding(), binding(account));
    } else if (member.find(account.path()).isEmpty()) {
      throw new FleetstreamException(
          "the member has no %s. Create it, or correct --service-account"
              .formatted(MemberAccount.describe("ServiceAccount", account.path())));
    }
    if (created) {
      // Such a Secret has the token of an account that was deleted.
      member
          .find(account.tokenSecret())
          .ifPresent(stale -> member.delete(account.tokenSecret(), stale));
    }
    ensure(account.tokenSecret(), tokenSecret(account));
    return issued(account).filter(AccountSetup::needsNoRenewal).orElseGet(() -> request(account));
  }

  /** Asks the API server itself, which needs no controller for it. */
  static BearerToken request(BlockingClient member, MemberAccount account, ObjectNode spec) {
    ObjectNode request =
        Json.object()
            .put("apiVersion", "authentication.k8s.io/v1")
            .put("kind", "TokenRequest")
            .set("spec", spec);
    return new BearerToken(
        Json.text(
            member.call(
                "request a token", api -> api.create(account.path().subresource("token"), request)),
            "/status/token"));
  }

  /** The token that the token controller puts in the Secret, which does not expire. */
  private Optional<BearerToken> issued(MemberAccount account) {
    // The controller manager creates this account. Without it there is no token controller to wait
    // for.
    boolean controllers =
        member.find(MemberAccount.ACCOUNTS.in(SYSTEM).named("default")).isPresent();
    Instant deadline = Instant.now().plus(TOKEN_CONTROLLER);
    while (true) {
      Optional<BearerToken> token =
          member
              .find(account.tokenSecret())
              .flatMap(secret -> secret.at("/data/token").stringValueOpt())
              .map(data -> new BearerToken(new String(Base64.getDecoder().decode(data), UTF_8)));
      if (token.isPresent() || !controllers || Instant.now().isAfter(deadline)) {
        return token;
      }
      undoLog.pause();
    }
  }

  /**
   * Requests a token that is bound to the Secret, and stores it there for the next run. Deleting
   * the Secret revokes it.
   */
  private BearerToken request(MemberAccount account) {
    ObjectNode spec = Json.object().put("expirationSeconds", REQUESTED.toSeconds());
    spec.putObject("boundObjectRef")
        .put("apiVersion", "v1")
        .put("kind", "Secret")
        .put("name", account.tokenSecret().name());
    BearerToken token = request(member, account, spec);
    Optional<Instant> soon =
        token.expiry().filter(time -> time.isBefore(Instant.now().plus(Expiry.SOON)));
    if (soon.isPresent()) {
      throw new FleetstreamException(
          "the member's token controller issued no token, and one from its API server expires at "
              + soon.get());
    }
    ArrayNode patch = Json.array();
    patch
        .addObject()
        .put("op", "add")
        .put("path", "/data")
        .putObject("value")
        .put("token", Base64.getEncoder().encodeToString(token.text().getBytes(UTF_8)));
    member.call("keep the token", api -> api.patch(account.tokenSecret(), patch));
    return token;
  }

  private static boolean needsNoRenewal(BearerToken token) {
    return token.expiry().filter(time -> time.isBefore(Instant.now().plus(RENEW_BEFORE))).isEmpty();
  }

  /** Returns whether it had to be created. One that exists is left as it is. */
  private boolean ensure(ApiPath path, ObjectNode manifest) {
    String what = MemberAccount.describe(Json.text(manifest, "/kind"), path);
    Optional<ObjectNode> live = member.find(path);
    if (live.filter(it -> it.path("metadata").has("deletionTimestamp")).isPresent()) {
      throw new FleetstreamException(what + " is being deleted. Try again once it is gone");
    }
    if (live.isEmpty()) {
      undoLog.write(
          what + " on the member",
          () -> member.call("create " + what, api -> api.create(path.named(""), manifest)),
          () -> member.find(path).ifPresent(made -> member.delete(path, made)));
    }
    return live.isEmpty();
  }

  /**
   * Whether a dry run of the creation passes. RBAC, webhooks and admission policies each refuse
   * with a different code.
   */
  private boolean admits(ApiPath path, ObjectNode manifest) {
    try {
      member.call(
          "try a write", api -> api.create(path.named(""), manifest, ApiClient.Option.DRY_RUN));
      return true;
    } catch (FleetstreamException e) {
      if (e.getCause() instanceof StatusException refusal
          && refusal.code() < 500
          && refusal.code() != 429) {
        return refusal.code() == 409;
      }
      throw e;
    }
  }

  private ObjectNode tokenSecret(MemberAccount account) {
    ObjectNode secret =
        object("v1", "Secret", account.tokenSecret())
            .put("type", "kubernetes.io/service-account-token");
    secret.withObject("/metadata/annotations").put(ACCOUNT_NAME, account.serviceAccount());
    return secret;
  }

  private JsonNode subject(MemberAccount account) {
    return Json.object()
        .put("kind", "ServiceAccount")
        .put("namespace", account.namespace())
        .put("name", account.serviceAccount());
  }

  private ObjectNode binding(MemberAccount account) {
    ObjectNode binding = object(RBAC + "/v1", "ClusterRoleBinding", account.binding());
    binding
        .putObject("roleRef")
        .put("apiGroup", RBAC)
        .put("kind", "ClusterRole")
        .put("name", "cluster-admin");
    binding.putArray("subjects").add(subject(account));
    return binding;
  }

  private ObjectNode object(String apiVersion, String kind, ApiPath path) {
    ObjectNode object = Json.object().put("apiVersion", apiVersion).put("kind", kind);
    object
        .putObject("metadata")
        .put("name", path.name())
        .putObject("annotations")
        .put(WellKnownKeys.MEMBER, memberName);
    return object;
  }
}
