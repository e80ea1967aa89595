package dev.fleetstream.decide.reconcile.helm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.HelmRelease;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.inventory.NewClaims;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.kube.handover.HelmHandover;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Hands over the objects that a plugin leaves behind, to Helm or to nobody. They are treated like
 * objects to prune, so one that another plugin has, or is about to take, is spared. Helm's record
 * of a release is tracked like one more object, and is written first.
 */
public record Handovers(
    ClusterTables tables,
    Inventory inventory,
    ReleaseStates states,
    HelmHookTable table,
    UnadoptedReleases unadopted,
    String plugin) {
  /** Of a command's body, which has to fit a Kafka record. */
  private static final int RECORD_BYTES = 4 << 20;

  public void rendered(Assignment assignment) {
    ValueTable<HelmRelease> known = tables.helmReleases.under(plugin);
    known.clear();
    assignment.getReleases().forEach(release -> known.put(release.getName(), release));
  }

  /** Call it while the plugin still has its claims and its Helm hooks. */
  public void begin(Withdrawal withdrawal) {

    Handover handover = withdrawal.getHandover();
    if (handover != Handover.Helm) {
      cancel();
    }
    states.state().setHandingOver(handover != Handover.None);
    ValueTable<HelmRelease> known = tables.helmReleases.under(plugin);
    if (handover != Handover.None) {
      List<TrackedObject> objects = inventory.objectsOf(plugin);
      // A release that has not been adopted is Helm's as it is.
      Set<String> givenBack = unadopted.giveBack(name -> true);
      List<HelmRelease> releases =
          known.ids().stream()
              .map(known::require)
              .filter(
                  release ->
                      handover == Handover.Helm
                          && !givenBack.contains(release.getName())
                          && objects.stream()
                              .anyMatch(
                                  object ->
                                      isIn(release, claim(object))
                                          && TrackedObjects.mayBeOurs(object)))
              .toList();
      objects.forEach(object -> mark(object, claim(object), handover, releases));
      releases.forEach(release -> trackRecord(withdrawal, release));
    }
    known.clear();
  }

  /** Helm is not to get the plugin's releases after all. */
  void cancel() {
    if (states.state().getHandingOver()) {
      states.state().setHandingOver(false);
      for (TrackedObject object : inventory.objectsOf(plugin)) {
        if (claim(object).getHandover() == Handover.Helm) {
          inventory.amend(object, plugin, claim -> claim.setHandover(Handover.Release));
        } else if (claim(object).getHandover() == Handover.HelmRecord) {
          inventory.handedOver(object);
        }
      }
    }
  }

  /** Gives a command its body. */
  public void complete(Command.Builder command, TrackedObject object, PluginClaim claim) {
    command.setHandover(claim.getHandover());
    if (claim.getHandover() == Handover.Helm) {
      command.setBody(
          Json.write(
              Json.object()
                  .put(HelmKeys.RELEASE_NAME, claim.getChartRelease())
                  .put(HelmKeys.RELEASE_NAMESPACE, claim.getReleaseNamespace())));
    } else if (claim.getHandover() == Handover.HelmRecord) {
      command.setBody(record(object));
    }
  }

  private void mark(
      TrackedObject object, PluginClaim claim, Handover handover, List<HelmRelease> releases) {
    if (claim.getHandover() == Handover.Helm || claim.getHandover() == Handover.HelmRecord) {
      return;
    }

    Optional<HelmRelease> release =
        releases.stream()
            .filter(
                each ->
                    isIn(each, claim)
                        && (TrackedObjects.mayBeOurs(object) || isHelms(object, each)))
            .findFirst();
    inventory.amend(
        object,
        plugin,
        next -> {
          if (release.isPresent()) {
            next.setHandover(Handover.Helm).setReleaseNamespace(release.get().getNamespace());
          } else if (TrackedObjects.mayBeOurs(object)) {
            next.setHandover(handover == Handover.Helm ? Handover.Release : handover);
          }
          // Whatever comes of the handover, the object is not deleted.
          return next.setPrune(false);
        });
  }

  private void trackRecord(Withdrawal withdrawal, HelmRelease release) {

    HelmHandover record =
        new HelmHandover(
            Sha256.of(tables.step.now() + " " + withdrawal.getCause()).substring(0, 12),
            release.getName(),
            release.getRevision(),
            release.getChart(),
            release.getVersion(),
            withdrawal.getChartDefaults().get(release.getName()),
            Json.parseObject(release.getValues()),
            release.getSecretValues(),
            table
                .all()
                .filter(hook -> hook.getRelease().equals(release.getName()))
                .flatMap(hook -> Stream.ofNullable(hook.getManifest()))
                .map(Json::parseObject)
                .toList(),
            /* clientSide= */ false);
    ObjectRef secret =
        new ObjectRef(
            "v1", "Secret", release.getNamespace(), HelmHandover.secretName(release.getName()));
    inventory.claim(
        secret,
        Json.write(Json.tree(record)),
        NewClaims.dropped(plugin, secret, "secrets", tables.step.now())
            .setPrune(false)
            .setHandover(Handover.HelmRecord)
            .build(),
        new WriteCause(withdrawal.getCause(), withdrawal.getChangedBy(), null));
  }

  /** The objects are gathered only now, as other plugins may have taken some. */
  private String record(TrackedObject tracked) {

    HelmHandover record = Json.bind(manifest(tracked), HelmHandover.class);
    List<TrackedObject> objects =
        inventory.objectsOf(plugin).stream()
            .filter(
                object ->
                    claim(object).getHandover() == Handover.Helm
                        && record.name().equals(claim(object).getChartRelease()))
            .toList();
    String body =
        Json.write(
            Json.tree(
                record.with(
                    objects.stream().map(object -> manifest(object)).toList(),
                    objects.stream().anyMatch(object -> !object.getWarnings().isEmpty()))));
    if (body.getBytes(UTF_8).length > RECORD_BYTES) {
      throw new FleetstreamException(
          "the manifests of the release %s exceed 4 MiB, the limit for a Helm record. Run `fleetstream plugin release %s`, and then `helm upgrade --install --take-ownership`"
              .formatted(record.name(), plugin));
    }
    return body;
  }

  /** Whether Helm's manifest has the object. It has no Helm hook, and nothing from crds/. */
  private static boolean isIn(HelmRelease release, PluginClaim claim) {
    return Claims.isActive(claim)
        && release.getName().equals(claim.getChartRelease())
        && claim.getCrdChart() == null
        && claim.getHelmHook() == HelmHookRole.None;
  }

  private boolean isHelms(TrackedObject object, HelmRelease release) {
    JsonNode live = tables.lastSeen(object);
    return live != null && HelmKeys.releaseOf(live).equals(release.getName());
  }

  private ObjectNode manifest(TrackedObject object) {
    return tables.manifests.under(plugin).copy(Identity.of(object.getRef()));
  }

  private PluginClaim claim(TrackedObject object) {
    return Claims.of(object, plugin).orElseThrow();
  }
}
