package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.cel.Variables;
import dev.fleetstream.decide.render.Metadata;
import dev.fleetstream.kube.objects.ServedApis;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.ClusterSpec;
import dev.fleetstream.schemas.resource.ClusterSpec.NamedPlugin;
import dev.fleetstream.schemas.resource.InstallStrategy;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The join's condition: whether a plugin belongs on a cluster, and with which parameters. */
final class Selection {
  /** The answer, with its reason. */
  sealed interface Verdict {}

  record Wanted(String why, boolean named) implements Verdict {}

  /** Someone else places the plugin, so its selector says nothing. */
  record HandedOver() implements Verdict {}

  record Unwanted(String why) implements Verdict {}

  /** It cannot be told. The plugin then neither comes nor goes. */
  record InDoubt(InstallationState state, String why) implements Verdict {}

  private final Expressions expressions;

  Selection(Expressions expressions) {
    this.expressions = expressions;
  }

  Verdict judge(HubObject resource, PluginSpec spec, ClusterEntry cluster) {
    String plugin = resource.getName();
    Optional<NamedPlugin> named = mention(cluster, plugin);
    if (named.isPresent()) {
      return isEnabled(named.get())
          ? new Wanted("the cluster names it", true)
          : new Unwanted("the cluster opts out");
    }
    String lifecycle = resource.getAnnotations().getOrDefault(WellKnownKeys.LIFECYCLE, "managed");
    if (lifecycle.equals("self")) {
      return new HandedOver();
    }
    if (!lifecycle.equals("managed")) {
      return new InDoubt(
          InstallationState.Failed,
          "the annotation %s is \"%s\". Set it to managed or self"
              .formatted(WellKnownKeys.LIFECYCLE, lifecycle));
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
        ? new Wanted("the selector matches", false)
        : judgeWhen(strategy.when(), plugin, spec, cluster);
  }

  private Verdict judgeWhen(String when, String plugin, PluginSpec spec, ClusterEntry cluster) {
    ClusterReport facts = cluster.getFacts();
    if (facts == null || facts.getVersion() == null) {
      return unknown(facts);
    }
    try {
      return expressions.test(when, variables(plugin, spec, cluster))
          ? new Wanted("the selector matches, and `" + when + "` is true", false)
          : new Unwanted("`" + when + "` is false");
    } catch (FleetstreamException e) {
      return new InDoubt(InstallationState.Failed, "spec.installStrategy.when: " + e.getMessage());
    }
  }

  /** For a cluster that has never answered. */
  static InDoubt unknown(@Nullable ClusterReport facts) {
    return facts == null || facts.getProblem() == null
        ? new InDoubt(InstallationState.Waiting, "waiting for the first contact with the cluster")
        : new InDoubt(InstallationState.Unreachable, facts.getProblem());
  }

  static Variables variables(String plugin, PluginSpec spec, ClusterEntry cluster) {
    HubObject object = cluster.getObject();
    ClusterReport facts = cluster.getFacts();
    Variables.Cluster view =
        new Variables.Cluster(
            object.getName(),
            object.getLabels(),
            object.getAnnotations(),
            facts == null ? "" : requireNonNullElse(facts.getVersion(), ""),
            () -> facts == null ? List.of() : ServedApis.all(facts));
    return Variables.of(view, plugin, spec.namespace(), layers(plugin, spec, cluster).merged());
  }

  static Layers layers(String plugin, PluginSpec spec, ClusterEntry cluster) {
    return Layers.of(
        spec,
        cluster.getObject().getLabels(),
        mention(cluster, plugin).map(NamedPlugin::parameters).orElse(null));
  }

  /** Why nothing may be written for a plugin on a cluster; null if it may. */
  static @Nullable String pause(String plugin, @Nullable PluginSpec spec, ClusterEntry cluster) {
    if (Boolean.TRUE.equals(spec(cluster).paused())) {
      return "the cluster is paused";
    }
    if (spec != null && Boolean.TRUE.equals(spec.paused())) {
      return "the plugin is paused";
    }
    return mention(cluster, plugin)
        .filter(named -> Boolean.TRUE.equals(named.paused()))
        .map(named -> "the cluster pauses this plugin")
        .orElse(null);
  }

  /** What the cluster passes on to objects: its own keys, and over those the given values. */
  static Metadata inheritance(ClusterEntry cluster) {
    ClusterSpec.InheritedMetadata wanted = spec(cluster).inheritedMetadata();
    if (wanted == null) {
      return Metadata.NONE;
    }
    Metadata own =
        new Metadata(cluster.getObject().getLabels(), cluster.getObject().getAnnotations())
            .pick(wanted.fromCluster());
    return new Metadata(
        over(own.labels(), wanted.labels()), over(own.annotations(), wanted.annotations()));
  }

  private static Map<String, String> over(
      Map<String, String> below, @Nullable Map<String, String> above) {
    Map<String, String> both = new TreeMap<>(below);
    both.putAll(requireNonNullElse(above, Map.of()));
    return both;
  }

  private static ClusterSpec spec(ClusterEntry cluster) {
    return Json.bind(Json.parse(cluster.getSpec()), ClusterSpec.class);
  }

  /** The plugins that a cluster asks for by name. */
  static List<String> requestedBy(ClusterEntry cluster) {
    return mentions(cluster).filter(Selection::isEnabled).map(NamedPlugin::name).toList();
  }

  private static Optional<NamedPlugin> mention(ClusterEntry cluster, String plugin) {
    return mentions(cluster).filter(named -> named.name().equals(plugin)).findFirst();
  }

  private static Stream<NamedPlugin> mentions(ClusterEntry cluster) {
    return Stream.ofNullable(spec(cluster).plugins()).flatMap(List::stream);
  }

  private static boolean isEnabled(NamedPlugin named) {
    return !Boolean.FALSE.equals(named.enabled());
  }
}
