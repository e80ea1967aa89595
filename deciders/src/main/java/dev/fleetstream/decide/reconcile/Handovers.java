package dev.fleetstream.decide.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.HelmRelease;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Release;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.avro.state.ChartHook;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Table;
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
import tools.jackson.databind.node.ObjectNode;

/**
 * Lets go of the objects that a plugin leaves behind. They take the way of objects that are pruned,
 * so one that another plugin has, or is about to take, is spared. Helm's record of a release is
 * tracked like one more object, and is written first.
 */
record Handovers(Member member, Inventory inventory) {
  /** Of a command's body, which has to fit a Kafka record. */
  private static final int RECORD_BYTES = 4 << 20;

  static boolean includes(Action action) {
    return action == Action.Release || action == Action.RecordRelease;
  }

  /** For an object that nobody wants. */
  static boolean isDue(TrackedObject object) {
    Handover handover =
        object.getClaims().isEmpty() ? Handover.None : Claims.speaker(object).getHandover();
    return handover == Handover.HelmRecord || (handover != Handover.None && mayExist(object));
  }

  static Need.Act act(TrackedObject object) {
    return switch (Claims.speaker(object).getHandover()) {
      case HelmRecord ->
          new Need.Act(Action.RecordRelease, "the release is handed to Helm", Need.Motive.SPEC);
      case Helm -> new Need.Act(Action.Release, "handed to Helm", Need.Motive.SPEC);
      case Orphan -> new Need.Act(Action.Release, "orphaned", Need.Motive.SPEC);
      case Release, None -> new Need.Act(Action.Release, "released", Need.Motive.SPEC);
    };
  }

  static void done(TrackedObject object) {
    object.getClaims().forEach(claim -> claim.setHandover(Handover.None));
  }

  void rendered(Assignment assignment) {
    Table<HelmRelease> known = member.helmReleases.under(assignment.getPlugin());
    known.clear();
    assignment.getReleases().forEach(release -> known.put(release.getName(), release));
  }

  /** Call it while the plugin still has its claims and its charts' hooks. */
  void begin(Withdrawal withdrawal) {
    String plugin = withdrawal.getPlugin();
    Handover handover = withdrawal.getHandover();
    if (handover != Handover.Helm) {
      cancel(plugin);
    }
    member.installations.require(plugin).setReleasing(handover != Handover.None);
    Table<HelmRelease> known = member.helmReleases.under(plugin);
    if (handover != Handover.None) {
      List<TrackedObject> objects = objects(plugin);
      // A release that has not been adopted is Helm's as it is.
      Set<String> unadopted =
          new UnadoptedReleases(member, inventory, plugin).giveBack(name -> true);
      List<HelmRelease> releases =
          known.ids().stream()
              .map(known::require)
              .filter(
                  release ->
                      handover == Handover.Helm
                          && !unadopted.contains(release.getName())
                          && objects.stream()
                              .anyMatch(
                                  object ->
                                      isIn(release, claim(object, plugin)) && mayBeOurs(object)))
              .toList();
      objects.forEach(object -> mark(object, claim(object, plugin), handover, releases));
      releases.forEach(release -> trackRecord(withdrawal, release));
    }
    known.clear();
  }

  /** Helm is not to get the plugin's releases after all. */
  void cancel(String plugin) {
    Installation installation = member.installations.require(plugin);
    if (installation.getReleasing()) {
      installation.setReleasing(false);
      for (TrackedObject object : objects(plugin)) {
        PluginClaim claim = claim(object, plugin);
        if (claim.getHandover() == Handover.Helm) {
          claim.setHandover(Handover.Release);
        } else if (claim.getHandover() == Handover.HelmRecord) {
          done(object);
          inventory.review(object);
        }
      }
    }
  }

  /** Gives a command its body. */
  Command.Builder complete(Command.Builder command, TrackedObject object, PluginClaim claim) {
    command.setHandover(claim.getHandover());
    if (claim.getHandover() == Handover.Helm) {
      command.setBody(
          Json.write(
              Json.object()
                  .put(HelmKeys.RELEASE_NAME, claim.getChartRelease())
                  .put(HelmKeys.RELEASE_NAMESPACE, claim.getReleaseNamespace())));
    }
    return claim.getHandover() == Handover.HelmRecord
        ? command.setBody(record(object, claim))
        : command;
  }

  private void mark(
      TrackedObject object, PluginClaim claim, Handover handover, List<HelmRelease> releases) {
    if (claim.getHandover() == Handover.Helm || claim.getHandover() == Handover.HelmRecord) {
      return;
    }
    // Whatever comes of the handover, the object is not deleted.
    claim.setPrune(false);
    Optional<HelmRelease> release =
        releases.stream()
            .filter(each -> isIn(each, claim) && (mayBeOurs(object) || isHelms(object, each)))
            .findFirst();
    if (release.isPresent()) {
      claim.setHandover(Handover.Helm);
      claim.setReleaseNamespace(release.get().getNamespace());
    } else if (mayBeOurs(object)) {
      claim.setHandover(handover == Handover.Helm ? Handover.Release : handover);
    }
    if (!Claims.isLive(claim)) {
      Inventory.forgive(object);
      inventory.review(object);
    }
  }

  private void trackRecord(Withdrawal withdrawal, HelmRelease release) {
    String plugin = withdrawal.getPlugin();
    Table<ChartHook> hooks = member.chartHooks.under(plugin);
    HelmHandover record =
        new HelmHandover(
            Sha256.of(member.step.now() + " " + withdrawal.getCause()).substring(0, 12),
            release.getName(),
            release.getRevision(),
            release.getChart(),
            release.getVersion(),
            withdrawal.getChartDefaults().get(release.getName()),
            Json.parseObject(release.getValues()),
            release.getSecretValues(),
            hooks.ids().stream()
                .map(hooks::require)
                .filter(hook -> hook.getRelease().equals(release.getName()))
                .flatMap(hook -> Stream.ofNullable(hook.getManifest()))
                .map(Json::parseObject)
                .toList(),
            /* clientSide= */ false);
    inventory.claim(
        new ObjectRef(
            "v1", "Secret", release.getNamespace(), HelmHandover.secretName(release.getName())),
        Json.write(Json.tree(record)),
        PluginClaim.newBuilder()
            .setPlugin(plugin)
            .setCreated("")
            .setApiVersion("v1")
            .setResource("secrets")
            .setHash("")
            .setAdoption("")
            .setPrune(false)
            .setReleased(member.step.now())
            .setHandover(Handover.HelmRecord)
            .build(),
        new Impulse(withdrawal.getCause(), withdrawal.getChangedBy(), null));
  }

  /** The objects are gathered only now, as other plugins may have taken some. */
  private String record(TrackedObject tracked, PluginClaim claim) {
    String plugin = claim.getPlugin();
    HelmHandover record = Json.bind(manifest(tracked, plugin), HelmHandover.class);
    List<TrackedObject> objects =
        objects(plugin).stream()
            .filter(
                object ->
                    claim(object, plugin).getHandover() == Handover.Helm
                        && record.name().equals(claim(object, plugin).getChartRelease()))
            .toList();
    String body =
        Json.write(
            Json.tree(
                record.with(
                    objects.stream().map(object -> manifest(object, plugin)).toList(),
                    objects.stream().anyMatch(object -> !object.getWarnings().isEmpty()))));
    if (body.getBytes(UTF_8).length > RECORD_BYTES) {
      throw new FleetstreamException(
          "the manifests of the release %s exceed 4 MiB, the limit for a Helm record. Run `fleetstream plugin release %s`, and then `helm upgrade --install --take-ownership`"
              .formatted(record.name(), plugin));
    }
    return body;
  }

  /** Whether Helm's manifest has the object. It has no hook, and nothing from crds/. */
  private static boolean isIn(HelmRelease release, PluginClaim claim) {
    return Claims.isLive(claim)
        && release.getName().equals(claim.getChartRelease())
        && claim.getCrdChart() == null
        && claim.getHook() == HookRole.None;
  }

  private boolean isHelms(TrackedObject object, HelmRelease release) {
    Text live = member.live.get(Identity.of(object.getRef()));
    return live != null
        && HelmKeys.releaseOf(Json.parse(live.getValue())).equals(release.getName());
  }

  static boolean mayBeOurs(TrackedObject object) {
    CommandHeader sent = object.getInFlight() == null ? null : object.getInFlight().getCommand();
    return object.getDoubtedAt() != 0
        || (sent != null && sent.getAction() == Action.Apply)
        || (mayExist(object) && !Need.isForeign(object));
  }

  private static boolean mayExist(TrackedObject object) {
    return object.getDoubtedAt() != 0
        || (object.getLive() != null && object.getLive().getUid() != null);
  }

  private List<TrackedObject> objects(String plugin) {
    return inventory.objectsOf(plugin).stream().map(member.objects::require).toList();
  }

  private static PluginClaim claim(TrackedObject object, String plugin) {
    return Claims.of(object, plugin).orElseThrow();
  }

  private ObjectNode manifest(TrackedObject object, String plugin) {
    return Json.parseObject(
        member.manifests.under(plugin).require(Identity.of(object.getRef())).getValue());
  }
}
