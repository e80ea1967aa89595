package dev.fleetstream.access.secrets;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.security.GeneralSecurityException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The hub Secret that holds the sealing keys. It is immutable, so that no restore or apply takes a
 * key away. To change it, it is deleted and made anew, and a second Secret has the keys meanwhile.
 * Public methods block.
 */
public record KeySecret(ApiClient hub) {
  /** In {@link WellKnownKeys#HUB_NAMESPACE}. */
  public static final String NAME = "fleetstream-keys";

  public static final String MISSING =
      "the hub's Secret "
          + WellKnownKeys.HUB_NAMESPACE
          + "/"
          + NAME
          + " with the sealing key is missing";
  public static final String REMEDY =
      "Restore it from a backup. If it is lost, run `fleetstream key reset` to go on without it.";

  private static final String NEXT = NAME + "-next";
  private static final ApiPath SECRETS = ApiPath.SECRETS.in(WellKnownKeys.HUB_NAMESPACE);

  /**
   * The most values that older keys may go on sealing. At eight bytes each, their list fits in a
   * Secret.
   */
  private static final int MOST_VALUES = 120_000;

  /**
   * The keys after a change.
   *
   * @param keys how many there are
   * @param valuesLeft how many values the older ones still seal
   */
  public record Keys(int keys, int valuesLeft) {}

  /** Whether a Secret of {@link WellKnownKeys#HUB_NAMESPACE} has this job. */
  public static boolean holdsKey(String name) {
    return name.equals(NAME) || name.equals(NEXT);
  }

  /** Makes the first key, unless there is one. */
  void create(boolean replacesLostKey) {
    HubSetup.ensureNamespace(hub);
    if (secret().isEmpty()) {
      HubSetup.findOrCreate(
          hub, SECRETS.named(NAME), () -> manifest(NAME, Keyring.generate(replacesLostKey).data()));
    }
  }

  /** The Secret that has the keys now. */
  public Optional<ObjectNode> secret() {
    try {
      return Futures.await(find());
    } catch (ApiException e) {
      throw new FleetstreamException(
          "cannot get the Secret %s/%s from the hub: %s"
              .formatted(WellKnownKeys.HUB_NAMESPACE, NAME, e.getMessage()),
          e);
    }
  }

  /**
   * Adds a key, which seals all values from now on but these.
   *
   * @param inUse tokens, found with the keys of that Secret
   */
  public Keys rotate(JsonNode secret, Collection<String> inUse) {
    return change(secret, keys -> keys.rotated(ciphertexts(inUse)));
  }

  /** Adds values that the older keys go on sealing. */
  public Keys leave(Collection<String> inUse) {
    return change(require(), keys -> keys.leaving(ciphertexts(inUse)));
  }

  /** Agrees that what was sealed with an earlier key is given up. */
  public void giveUpLostKey() {
    create(true);
    change(require(), keys -> new Keyring(keys.keys(), keys.serial() + 1, true));
  }

  /** The Secret under its own name, after finishing a change that was cut off. */
  public ObjectNode require() {
    ObjectNode secret =
        secret().orElseThrow(() -> new FleetstreamException(MISSING + ". " + REMEDY));
    return Json.text(secret, "/metadata/name").equals(NAME) ? secret : finish(secret);
  }

  CompletableFuture<Optional<ObjectNode>> find() {
    return findOr(NAME, () -> findOr(NEXT, () -> hub.find(SECRETS.named(NAME))));
  }

  static Keyring keysIn(JsonNode secret) {
    try {
      return Keyring.read(secret.path("data"));
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new FleetstreamException(
          "the Secret %s/%s holds no valid key. Delete it. %s"
              .formatted(WellKnownKeys.HUB_NAMESPACE, NAME, REMEDY),
          e);
    }
  }

  private CompletableFuture<Optional<ObjectNode>> findOr(
      String name, Supplier<CompletableFuture<Optional<ObjectNode>>> otherwise) {
    return hub.find(SECRETS.named(name))
        .thenCompose(found -> found.isPresent() ? completedFuture(found) : otherwise.get());
  }

  private Keys change(JsonNode secret, UnaryOperator<Keyring> change) {
    Keyring before = keysIn(secret);
    Keyring after = change.apply(before);
    if (after.valuesLeftToOlderKeys() > MOST_VALUES) {
      throw new FleetstreamException(
          "%s sealed values are in use, and a rotation can keep only %s as they are, so nothing was done"
              .formatted(after.valuesLeftToOlderKeys(), MOST_VALUES));
    }
    if (!new Keyring(after.keys(), before.serial(), after.replacesLostKey()).equals(before)) {
      // One that is left from a change that was cut off has never been in use.
      Futures.await(hub.find(SECRETS.named(NEXT))).ifPresent(this::delete);
      ObjectNode next = Futures.await(hub.create(SECRETS, manifest(NEXT, after.data())));
      if (!delete(secret)) {
        delete(next);
        throw new FleetstreamException(
            "the Secret %s/%s was changed meanwhile. Run the command again."
                .formatted(WellKnownKeys.HUB_NAMESPACE, NAME));
      }
      finish(next);
    }
    return new Keys(after.keys().size(), after.valuesLeftToOlderKeys());
  }

  private ObjectNode finish(JsonNode next) {
    ObjectNode secret =
        HubSetup.findOrCreate(hub, SECRETS.named(NAME), () -> manifest(NAME, next.path("data")));
    delete(next);
    return secret;
  }

  /** Returns whether that very Secret was still there. */
  private boolean delete(JsonNode secret) {
    try {
      Futures.await(
          hub.delete(
              SECRETS.named(Json.text(secret, "/metadata/name")),
              Json.text(secret, "/metadata/uid"),
              ApiClient.Propagation.Background));
      return true;
    } catch (StatusException e) {
      if (e.code() == 404 || e.code() == 409) {
        return false;
      }
      throw e;
    }
  }

  private static List<byte[]> ciphertexts(Collection<String> tokens) {
    return tokens.stream().map(SealingKey::ciphertextOf).toList();
  }

  private static ObjectNode manifest(String name, JsonNode data) {
    ObjectNode secret =
        Json.object().put("apiVersion", "v1").put("kind", "Secret").put("immutable", true);
    secret.putObject("metadata").put("namespace", WellKnownKeys.HUB_NAMESPACE).put("name", name);
    return secret.set("data", data);
  }
}
