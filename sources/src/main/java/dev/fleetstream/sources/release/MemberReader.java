package dev.fleetstream.sources.release;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.Lookup;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.RenderTarget;
import dev.fleetstream.kube.helm.HelmStorage;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.sources.helm.LookupResolver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Reads a member for one render request, with the plugin's rights. Each thing is read once, so that
 * all runs of Helm see the same. Its methods block.
 */
public final class MemberReader implements LookupResolver {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** How many of a release's objects are looked for, to tell whether it is installed. */
  private static final int PROBES = 10;

  /** The limits on how much of what a render has looked up is recorded. */
  private static final int RECORDED_CHARS = 256 << 10;

  private static final int RECORDED_OBJECTS = 500;

  /** Whether a cluster has a release's objects. */
  enum Presence {
    ABSENT,
    FOREIGN,
    OURS
  }

  private final RenderTarget target;
  private final String namespace;
  private final Supplier<ApiClient> client;
  private final Map<String, Optional<ObjectNode>> resources = new ConcurrentHashMap<>();
  private final Map<ApiPath, List<ObjectNode>> lookups =
      Collections.synchronizedMap(new LinkedHashMap<>());
  private volatile @Nullable FleetstreamException failure;

  public MemberReader(Connections connections, RenderTarget target, String namespace) {
    this.target = target;
    this.namespace = namespace;
    this.client =
        Suppliers.memoize(
            () -> Futures.await(connections.client(target.getConnection())).withTimeout(TIMEOUT));
  }

  @Override
  public Optional<ObjectNode> resources(String apiVersion) {
    return resources.computeIfAbsent(
        apiVersion,
        unused ->
            reading(
                "the kinds of " + apiVersion,
                () -> {
                  try {
                    return Optional.of(Futures.await(client.get().resources(apiVersion)));
                  } catch (StatusException e) {
                    if (e.code() != 404) {
                      throw e;
                    }
                    // A proxy on the way may answer the same.
                    requireServer();
                    return Optional.empty();
                  }
                }));
  }

  @Override
  public List<ObjectNode> read(String apiVersion, String resource, String namespace, String name) {
    ApiPath path = ApiPath.of(apiVersion, resource).in(namespace).named(name);
    // Helm knows a kind that is not served only if it is among the chart's own CRDs.
    boolean served =
        resources(apiVersion).stream()
            .flatMap(list -> list.path("resources").valueStream())
            .anyMatch(each -> Json.text(each, "/name").equals(resource));
    return lookups.computeIfAbsent(
        path, unused -> served ? reading(path.text(), () -> fetch(path)) : List.of());
  }

  /** What the chart has looked up, with Secret values sealed. */
  public List<Lookup> recorded(Sealing sealing) {
    List<Lookup> all = new ArrayList<>();
    int room = RECORDED_CHARS;
    for (Map.Entry<ApiPath, List<ObjectNode>> lookup : lookups.entrySet()) {
      List<ObjectNode> found = lookup.getValue();
      String text = null;
      if (found.size() <= RECORDED_OBJECTS) {
        ArrayNode objects = Json.array();
        found.forEach(object -> objects.add(sealing.seal(object, false)));
        objects.forEach(
            object -> ((ObjectNode) object).withObjectProperty("metadata").remove("managedFields"));
        text = Json.write(objects);
      }
      boolean fits = text != null && text.length() <= room;
      all.add(new Lookup(lookup.getKey().text(), fits ? text : null, found.size()));
      room -= fits ? requireNonNull(text).length() : 0;
    }
    return all;
  }

  /** Throws the last failure to read, which a caller may have taken for the chart's. */
  void check() {
    FleetstreamException thrown = failure;
    if (thrown != null) {
      throw thrown;
    }
  }

  boolean hasLookedUp(ObjectNode object) {
    return lookups.values().stream()
        .flatMap(List::stream)
        .anyMatch(
            found -> ObjectKeys.of(found, namespace).equals(ObjectKeys.of(object, namespace)));
  }

  /**
   * Looks for a Helm release's objects on the cluster. Objects that are never pruned count only if
   * there are no others, as they outlast an uninstall.
   */
  Presence presence(List<ObjectNode> objects) {
    List<ObjectNode> own = objects.stream().filter(object -> !ObjectKeys.isHook(object)).toList();
    List<ObjectNode> pruned = own.stream().filter(PrunePolicy::allows).toList();
    List<ObjectNode> probes =
        (pruned.isEmpty() ? own : pruned)
            .stream()
                .sorted(Comparator.comparing(object -> !ObjectKeys.isSecret(object)))
                .limit(PROBES)
                .toList();
    if (probes.isEmpty()) {
      return target.getSent() > 0 ? Presence.OURS : Presence.ABSENT;
    }
    Presence presence = Presence.ABSENT;
    for (ObjectNode probe : probes) {
      Optional<ObjectNode> live = live(probe);
      if (live.filter(object -> object.at("/metadata/labels").has(WellKnownKeys.MANAGED))
          .isPresent()) {
        return Presence.OURS;
      }
      presence = live.isPresent() ? Presence.FOREIGN : presence;
    }
    return presence;
  }

  /** The cluster's version of a manifest, under the manifest's own key. */
  Optional<ObjectNode> live(ObjectNode manifest) {
    ObjectRef ref = ObjectRefs.of(manifest);
    String in = ref.getNamespace().isEmpty() ? namespace : ref.getNamespace();
    return resources(ref.getApiVersion()).stream()
        .flatMap(list -> list.path("resources").valueStream())
        .filter(
            each ->
                Json.text(each, "/kind").equals(ref.getKind())
                    && !Json.text(each, "/name").contains("/"))
        .findFirst()
        .map(
            each ->
                ApiPath.of(ref.getApiVersion(), Json.text(each, "/name"))
                    .in(each.path("namespaced").asBoolean(false) ? in : "")
                    .named(ref.getName()))
        .flatMap(path -> ifAllowed(path.text(), () -> fetch(path)).stream().findFirst())
        .filter(object -> !object.at("/metadata/deletionTimestamp").isString())
        .map(
            object -> {
              object.withObjectProperty("metadata").put("namespace", in);
              return object;
            });
  }

  /** Helm's own record of the Helm release; empty if there is none, or Helm has uninstalled it. */
  Optional<StoredHelmRelease> helmRecord(String release) {
    ApiPath secrets = ApiPath.SECRETS.in(namespace);
    List<ObjectNode> all =
        ifAllowed(
            secrets.text(),
            () ->
                Futures.await(
                    account().list(new Query(secrets, HelmStorage.selector(release), true))));
    Comparator<ObjectNode> order = Comparator.comparingInt(HelmStorage::revision);
    return all.stream()
        .filter(secret -> !Json.text(secret, "/metadata/labels/status").startsWith("uninstall"))
        .max(
            Comparator.comparing(
                    (ObjectNode secret) ->
                        Json.text(secret, "/metadata/labels/status").equals("deployed"))
                .thenComparing(order))
        .map(secret -> secrets.named(Json.text(secret, "/metadata/name")))
        .flatMap(path -> ifAllowed(path.text(), () -> fetch(path)).stream().findFirst())
        .map(
            secret ->
                StoredHelmRelease.read(secret, HelmStorage.revision(Collections.max(all, order))));
  }

  private List<ObjectNode> fetch(ApiPath path) {
    if (path.name().isEmpty()) {
      return Futures.await(account().list(Query.all(path))).stream()
          .filter(object -> !isCredential(object))
          .toList();
    }
    try {
      ObjectNode object = Futures.await(account().get(path));
      if (isCredential(object)) {
        throw new StatusException(
            403, "Forbidden", "it is one of Fleetstream's own Secrets", List.of());
      }
      return List.of(object);
    } catch (StatusException e) {
      // Only the API server itself gives this reason.
      if (e.code() == 404 && e.reason().equals("NotFound")) {
        return List.of();
      }
      throw e;
    }
  }

  /**
   * Whether it is one of Fleetstream's credentials: the token that cluster add makes (which 0.1.0
   * did not annotate), the agent's credential, or on the hub a kubeconfig or the sealing key.
   */
  private boolean isCredential(ObjectNode object) {
    String in = Json.text(object, "/metadata/namespace");
    return ObjectKeys.isSecret(object)
        && (in.equals(WellKnownKeys.HUB_NAMESPACE)
            || in.equals(WellKnownKeys.AGENT_NAMESPACE)
            || object.at("/metadata/annotations").has(WellKnownKeys.MEMBER)
            || (in.equals("kube-system")
                && Json.text(object, "/metadata/annotations/kubernetes.io~1service-account.name")
                    .equals("fleetstream")));
  }

  private void requireServer() {
    Futures.await(client.get().resources("v1"));
  }

  private ApiClient account() {
    return client.get().as(target.getAccount());
  }

  /**
   * Treats a forbidden read as finding nothing, since the plugin's account cannot have generated
   * values where it may not read.
   */
  private List<ObjectNode> ifAllowed(String what, Supplier<List<ObjectNode>> read) {
    return reading(
        what,
        () -> {
          try {
            return read.get();
          } catch (StatusException e) {
            if (e.code() == 400 || (e.code() == 403 && target.getAccount() != null)) {
              return List.of();
            }
            throw e;
          }
        });
  }

  private <T> T reading(String what, Supplier<T> read) {
    try {
      return read.get();
    } catch (ApiException e) {
      String remedy =
          StatusException.hasCode(e, 403) && target.getAccount() != null
              ? ". Grant that to the plugin's serviceAccount"
              : "";
      FleetstreamException thrown =
          new FleetstreamException(
              "cannot look up %s: %s%s".formatted(what, e.getMessage(), remedy), e);
      failure = thrown;
      throw thrown;
    }
  }
}
