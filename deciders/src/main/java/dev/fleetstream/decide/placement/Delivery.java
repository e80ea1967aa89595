package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.Edition;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.SecretValue;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.cel.Templates;
import dev.fleetstream.decide.cel.Variables;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.revision.RevisionSpecs;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Gives a cluster the revision that it has been granted, once its dependencies and renders are
 * there.
 */
record Delivery(Fleet fleet, Messages messages, Expressions expressions) {
  void deliver(PluginEntry plugin, Messages.Pair pair, String why, Cause cause) {
    Pairing pairing = pair.pairing();
    int revision = choose(plugin, pair);
    Optional<Messages.Cargo> cargo =
        revision > 0 ? pack(plugin, revision, pair, pair.paused() != null) : Optional.empty();
    if (cargo.isPresent()) {
      messages.assign(plugin, cargo.get(), pair, why, cause);
      if (pair.paused() == null) {
        ReleaseRenders.sent(pairing, revision, cargo.get().releases());
      }
      return;
    }
    pairing.setBehind(true);
    if (pairing.getToken() != 0 && !pairing.getRemoving()) {
      messages.withdraw(pair, Messages.Leave.WAIT, "its next revision is not ready", cause, null);
    }
  }

  /**
   * No more than 0 if there is none. A paused plugin writes nothing, so it previews what is to
   * come.
   */
  private int choose(PluginEntry plugin, Messages.Pair pair) {
    Pairing pairing = pair.pairing();
    int target = plugin.getProgress().getTarget();
    if (pair.paused() != null) {
      return pair.pausedBySpec() == null ? pairing.getCompared() : target;
    }
    if (pairing.getGranted() != target) {
      Placer.obstruct(
          pairing, InstallationState.Waiting, new RolloutReport(fleet, plugin).awaitedBy(pairing));
    }
    Dependencies dependencies = new Dependencies(fleet);
    boolean changes =
        pairing.getGranted() > 0
            && (pairing.getGranted() != pairing.getRunning() || pairing.getRemoving());
    Optional<Dependencies.Fault> fault =
        dependencies
            .fault(pair.plugin())
            .or(() -> changes ? dependencies.unmet(plugin, pair) : Optional.empty());
    fault.ifPresent(found -> Placer.obstruct(pairing, found.state(), found.why()));
    if (changes && fault.isPresent()) {
      pairing.setBlocked(true);
      pairing.setBehind(true);
      return pairing.getRunning();
    }
    return pairing.getGranted();
  }

  /**
   * Empty while it cannot be had, and the pairing then says why.
   *
   * @param preview it is only to be looked at
   */
  Optional<Messages.Cargo> pack(
      PluginEntry plugin, int revision, Messages.Pair pair, boolean preview) {
    Revisions revisions = new Revisions(fleet, plugin);
    Edition edition = revisions.edition(revision).orElse(null);
    if (edition == null) {
      Placer.obstruct(
          pair.pairing(),
          InstallationState.Failed,
          "neither Kafka nor the hub has the content of revision "
              + revision
              + ", so its objects are left as they are");
      return Optional.empty();
    }
    ObjectNode json = RevisionSpecs.specWith(plugin.getSpec(), edition);
    PluginSpec spec = Json.bind(json, PluginSpec.class);
    Variables variables = Selection.variables(pair.plugin(), spec, pair.cluster());
    Map<String, SecretValue> secrets =
        new SecretValues(expressions).of(edition.getSecrets(), variables);
    ClusterReport facts = pair.cluster().getFacts();
    if ((facts == null || facts.getVersion() == null) && !edition.getCharts().isEmpty()) {
      Selection.InDoubt doubt = Selection.unknown(facts);
      Placer.obstruct(pair.pairing(), doubt.state(), doubt.why());
      return Optional.empty();
    }
    Variables all = variables.withSecrets(secrets);
    return new ReleaseRenders(fleet, plugin, pair, revision, preview)
        .of(
            edition.getCharts(),
            chart ->
                ChartInputs.of(
                    chart,
                    requireNonNullElse(spec.namespace(), "default"),
                    new Templates(expressions, all),
                    all,
                    requireNonNull(facts)))
        .map(
            releases ->
                new Messages.Cargo(
                    revisions.find(revision).orElseThrow(),
                    json,
                    Selection.layers(pair.plugin(), spec, pair.cluster()),
                    Stream.concat(
                            edition.getContent().stream(),
                            releases.stream()
                                .flatMap(
                                    release ->
                                        requireNonNull(release.render().getContent()).stream()))
                        .toList(),
                    secrets,
                    releases));
  }
}
