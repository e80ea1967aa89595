package dev.fleetstream.access.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiException;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.Futures;
import dev.fleetstream.access.HubSetup;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.GzipJson;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.kube.Marks;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Seals, opens and masks the values of core Secrets. No method changes its argument; each returns
 * another kind of object as it is. No error quotes a value.
 */
public final class Sealing {
  /** The hub Secret that holds the key, in {@link Marks#HUB_NAMESPACE}. */
  public static final String KEYS_SECRET = "fleetstream-keys";

  private static final String KEYSET = "keyset";

  private final SealingKey key;

  private Sealing(SealingKey key) {
    this.key = key;
  }

  private Sealing(byte[] keyset) {
    try {
      key = new SealingKey(keyset);
    } catch (GeneralSecurityException e) {
      throw new FleetstreamException(
          "the hub's Secret %s/%s holds no valid \"%s\"; restore it, or delete it and restart every service"
              .formatted(Marks.HUB_NAMESPACE, KEYS_SECRET, KEYSET),
          e);
    }
  }

  /**
   * Reads the hub's key, and creates it first if there is none. It blocks.
   *
   * @throws FleetstreamException if the hub cannot be reached or refuses
   */
  public static Sealing load(ApiClient hub) {
    return new Sealing(keyset(hub));
  }

  /**
   * From a copy of {@link #keyset}.
   *
   * @param origin names the copy in an error
   */
  public static Sealing of(byte[] keyset, String origin) {
    try {
      return new Sealing(new SealingKey(keyset));
    } catch (GeneralSecurityException e) {
      throw new FleetstreamException(
          "%s holds no valid key. It must be a copy of \"%s\" in the hub's Secret %s/%s."
              .formatted(origin, KEYSET, Marks.HUB_NAMESPACE, KEYS_SECRET),
          e);
    }
  }

  /** The key that {@link #load} uses, to hand to an agent. */
  public static byte[] keyset(ApiClient hub) {
    try {
      ObjectNode secret =
          HubSetup.findOrCreate(
              hub,
              ApiPath.SECRETS.in(Marks.HUB_NAMESPACE).named(KEYS_SECRET),
              () -> {
                HubSetup.ensureNamespace(hub);
                return newKeysSecret();
              });
      return Base64.getDecoder().decode(Json.text(secret, "/data/" + KEYSET));
    } catch (ApiException e) {
      throw new FleetstreamException(
          "cannot get the Secret %s/%s from the hub: %s"
              .formatted(Marks.HUB_NAMESPACE, KEYS_SECRET, e.getMessage()),
          e);
    }
  }

  /** The hub's key, for a reader that must not create it. It blocks. */
  public static Optional<Sealing> find(ApiClient hub) {
    return Futures.await(hub.find(ApiPath.SECRETS.in(Marks.HUB_NAMESPACE).named(KEYS_SECRET)))
        .map(
            secret ->
                new Sealing(Base64.getDecoder().decode(Json.text(secret, "/data/" + KEYSET))));
  }

  /** Has a new key that nobody else knows. */
  public static Sealing withRandomKey() {
    return new Sealing(SealingKey.newKeyset());
  }

  /**
   * Turns each value of a Secret, or of the Secrets in a List, into a token.
   *
   * @param template leaves the expressions in a value as they are, and seals the text between them
   * @throws FleetstreamException if a value could not be kept secret
   */
  public ObjectNode seal(ObjectNode object, boolean template) {
    ObjectNode sealed = object.deepCopy();
    new Sealer(key, template).manifest(sealed);
    return sealed;
  }

  /**
   * Seals the values that a plugin's patches or hooks would put in Secrets.
   *
   * @param field where the list stands in the plugin, such as "spec.hooks"
   * @throws FleetstreamException if a value could not be kept secret
   */
  public JsonNode sealPatches(String field, JsonNode patches) {
    JsonNode sealed = patches.deepCopy();
    Sealer sealer = new Sealer(key, true);
    for (int i = 0; i < sealed.size(); i++) {
      sealer.patch(field + "[" + i + "]", sealed.path(i));
      for (JsonNode child : sealed.path(i).path("resources")) {
        if (child instanceof ObjectNode manifest) {
          sealer.manifest(manifest);
        }
      }
    }
    return sealed;
  }

  /** The values of a Secret as the server sent it, by key, each fit for data or stringData. */
  public Map<String, String> sealValues(JsonNode secret) {
    Map<String, String> values = Json.strings(secret.path("data"));
    values.replaceAll((name, value) -> key.sealBytes(Base64.getDecoder().decode(value)));
    return values;
  }

  /** The plain texts of what {@link #sealValues} gave, under the same keys. */
  public Map<String, String> openValues(Map<String, String> sealed) {
    ObjectNode secret =
        Json.object().put("apiVersion", "v1").put("kind", "Secret").set("data", Json.tree(sealed));
    Map<String, String> values = Json.strings(open(secret).object().path("data"));
    values.replaceAll((name, value) -> new String(Base64.getDecoder().decode(value), UTF_8));
    return values;
  }

  /** Compresses a document and seals it whole. */
  public String sealJson(JsonNode document) {
    return key.sealBytes(GzipJson.write(document));
  }

  /** Undoes {@link #sealJson}. */
  public ObjectNode openJson(String sealed) {
    return GzipJson.read(key.open(sealed, false, part -> {})).orElseThrow();
  }

  /** Tells this key from others, and gives nothing of it away. */
  public String fingerprint() {
    return Sha256.of(key.sealBytes(new byte[1]));
  }

  /**
   * Makes a rendered manifest ready to send. The server keeps no stringData, so no manager could
   * own it; it is folded into data.
   *
   * @throws FleetstreamException if a token does not open, or a value is a map or list
   */
  public Opened open(ObjectNode object) {
    if (!isSecret(object)) {
      return new Opened(object, Set.of());
    }
    ObjectNode secret = object.deepCopy();
    ObjectNode data = Json.object();
    Set<String> clear = new HashSet<>();
    for (String field : Sealer.VALUE_FIELDS) {
      JsonNode values = secret.path(field);
      if (secret.hasNonNull(field) && !values.isObject()) {
        throw new FleetstreamException("the Secret's " + field + " is not a map");
      }
      for (Map.Entry<String, JsonNode> entry : values.properties()) {
        if (entry.getValue().isContainer()) {
          throw new FleetstreamException(
              "the value of %s.%s is not a string".formatted(field, entry.getKey()));
        }
        boolean base64 = field.equals("data");
        byte[] value =
            key.open(
                entry.getValue().isNull() ? "" : entry.getValue().asString(),
                base64,
                part -> clear.add(new String(part, UTF_8)));
        String encoded =
            base64 ? new String(value, UTF_8) : Base64.getEncoder().encodeToString(value);
        data.put(entry.getKey(), encoded);
        clear.add(encoded);
        decoded(encoded).ifPresent(clear::add);
      }
      secret.remove(field);
    }
    if (!data.isEmpty()) {
      secret.set("data", data);
    }
    return new Opened(secret, clear);
  }

  /** Undoes {@link #seal} of an object that is no template, so each value is where it was. */
  public ObjectNode unseal(ObjectNode object) {
    if (!isSecret(object)) {
      return object;
    }
    ObjectNode secret = object.deepCopy();
    for (String field : Sealer.VALUE_FIELDS) {
      if (secret.path(field) instanceof ObjectNode values) {
        Json.strings(values)
            .forEach(
                (name, value) ->
                    values.put(
                        name,
                        new String(key.open(value, field.equals("data"), part -> {}), UTF_8)));
      }
    }
    return secret;
  }

  /** Replaces an observed Secret's values, and kubectl's copy of them, by keyed digests. */
  public ObjectNode mask(ObjectNode object) {
    if (!isSecret(object)) {
      return object;
    }
    ObjectNode secret = object.deepCopy();
    for (String field : Sealer.VALUE_FIELDS) {
      if (secret.path(field) instanceof ObjectNode values) {
        Json.strings(values).forEach((name, value) -> values.put(name, key.digest(value)));
      }
    }
    if (secret.at("/metadata/annotations") instanceof ObjectNode annotations
        && annotations.has(Marks.LAST_APPLIED)) {
      annotations.put(
          Marks.LAST_APPLIED, key.digest(annotations.path(Marks.LAST_APPLIED).asString("")));
    }
    return secret;
  }

  private static boolean isSecret(JsonNode object) {
    return Json.text(object, "/kind").equals("Secret")
        && Json.text(object, "/apiVersion").equals("v1");
  }

  private static Optional<String> decoded(String base64) {
    try {
      return Optional.of(new String(Base64.getMimeDecoder().decode(base64), UTF_8));
    } catch (IllegalArgumentException theServerWillRefuseIt) {
      return Optional.empty();
    }
  }

  private static ObjectNode newKeysSecret() {
    ObjectNode secret =
        Json.object().put("apiVersion", "v1").put("kind", "Secret").put("immutable", true);
    secret.putObject("metadata").put("namespace", Marks.HUB_NAMESPACE).put("name", KEYS_SECRET);
    secret
        .putObject("data")
        .put(KEYSET, Base64.getEncoder().encodeToString(SealingKey.newKeyset()));
    return secret;
  }
}
