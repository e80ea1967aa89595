package dev.fleetstream.reconciler.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.reconciler.render.Expressions;
import dev.fleetstream.reconciler.render.Merge;
import dev.fleetstream.reconciler.render.Variables;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.ClusterSpec;
import dev.fleetstream.schemas.resource.ClusterSpec.NamedPlugin;
import dev.fleetstream.schemas.resource.InstallStrategy;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.PluginSpec.ParameterOverride;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** The join's condition: whether a plugin belongs on a cluster, and with which parameters. */
final class Selection {
  /** The answer, with its reason. */
  sealed interface Verdict {}

  record Wanted(String why) implements Verdict {}

  record Unwanted(String why) implements Verdict {}

  /** It cannot be told. The plugin then neither comes nor goes. */
  record InDoubt(InstallationState state, String why) implements Verdict {}

  private final Expressions expressions;

  Selection(Expressions expressions) {
    this.expressions = expressions;
  }

  Verdict judge(String plugin, PluginSpec spec, ClusterEntry cluster) {
    Optional<NamedPlugin> named = mention(cluster, plugin);
    if (named.isPresent()) {
      return isEnabled(named.get())
          ? new Wanted("the cluster names it")
          : new Unwanted("the cluster opts out");
    }
    InstallStrategy strategy = spec.installStrategy();
    if (strategy == null
        || strategy.type() != InstallStrategy.Type.Selector
        || strategy.clusterSelector() == null) {
      return new Unwanted("the plugin has no selector, and the cluster does not name it");
    }
    Optional<String> unmet = strategy.clusterSelector().unmetTerm(cluster.getObject().getLabels());
    if (unmet.isPresent()) {
      return new Unwanted("the cluster's labels do not satisfy " + unmet.get());
    }
    return strategy.when() == null
        ? new Wanted("the selector matches")
        : judgeWhen(strategy.when(), plugin, spec, cluster);
  }

  private Verdict judgeWhen(String when, String plugin, PluginSpec spec, ClusterEntry cluster) {
    ClusterReport facts = cluster.getFacts();
    if (facts == null || facts.getVersion() == null) {
      return facts == null || facts.getProblem() == null
          ? new InDoubt(InstallationState.Waiting, "waiting for the first contact with the cluster")
          : new InDoubt(InstallationState.Unreachable, facts.getProblem());
    }
    HubObject object = cluster.getObject();
    Variables.Cluster view =
        new Variables.Cluster(
            object.getName(),
            object.getLabels(),
            object.getAnnotations(),
            facts.getVersion(),
            facts::getApis);
    try {
      return expressions.test(
              when, Variables.of(view, plugin, spec.namespace(), parameters(plugin, spec, cluster)))
          ? new Wanted("the selector matches, and `" + when + "` is true")
          : new Unwanted("`" + when + "` is false");
    } catch (FleetstreamException e) {
      return new InDoubt(InstallationState.Failed, "spec.installStrategy.when: " + e.getMessage());
    }
  }

  /** The plugin's own, then each matching override in order, then the cluster's. */
  static ObjectNode parameters(String plugin, PluginSpec spec, ClusterEntry cluster) {
    ObjectNode merged = spec.parameters() == null ? Json.object() : spec.parameters().deepCopy();
    for (ParameterOverride override :
        requireNonNullElse(spec.overrides(), List.<ParameterOverride>of())) {
      if (override.clusterSelector().matches(cluster.getObject().getLabels())) {
        Merge.layer(merged, override.parameters());
      }
    }
    mention(cluster, plugin)
        .map(NamedPlugin::parameters)
        .ifPresent(own -> Merge.layer(merged, own));
    return merged;
  }

  /** The plugins that a cluster asks for by name. */
  static List<String> requestedBy(ClusterEntry cluster) {
    return mentions(cluster).filter(Selection::isEnabled).map(NamedPlugin::name).toList();
  }

  private static Optional<NamedPlugin> mention(ClusterEntry cluster, String plugin) {
    return mentions(cluster).filter(named -> named.name().equals(plugin)).findFirst();
  }

  private static Stream<NamedPlugin> mentions(ClusterEntry cluster) {
    return Stream.ofNullable(Json.bind(Json.parse(cluster.getSpec()), ClusterSpec.class).plugins())
        .flatMap(List::stream);
  }

  private static boolean isEnabled(NamedPlugin named) {
    return !Boolean.FALSE.equals(named.enabled());
  }
}
