package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Sets;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.Clearance;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ServedApis;
import dev.fleetstream.schemas.reason.Finding;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Takes in what a watcher knows of the cluster as a whole. */
final class Facts {
  private final Member member;
  private final Inventory inventory;
  private final Installer installer;
  private final Targets targets;

  Facts(Member member, Inventory inventory, Installer installer, Targets targets) {
    this.targets = targets;
    this.member = member;
    this.inventory = inventory;
    this.installer = installer;
  }

  void learn(ClusterFacts facts) {
    MemberState state = member.state;
    ClusterReport before = report();
    boolean first = state.getIdentity() == null;
    if (facts.getReachable()) {
      reached(facts);
    } else {
      state.setUnreachable(requireNonNullElse(facts.getProblem(), "the cluster does not answer"));
    }
    member.touchAll();
    ClusterReport after = report();
    boolean news = first || !after.equals(before);
    if (news) {
      new Onlooker(member).checkKinds();
      member.tellPlacement(Report.newBuilder().setFacts(after));
    }
    // Placement may have taken in a report from before the cluster left the fleet and came back.
    member.unwantedChanged |= first;
    member.step.note(
        news ? Finding.Observed : Finding.Filtered,
        requireNonNullElse(state.getUnreachable(), "the cluster answers"));
  }

  /** For when placement may have missed the last report. */
  void tellAgain() {
    if (member.state.getIdentity() != null || member.state.getUnreachable() != null) {
      member.tellPlacement(Report.newBuilder().setFacts(report()));
      member.unwantedChanged = true;
    }
  }

  void cleared(Clearance clearance) {
    member.state.setClearance(clearance);
    member.step.note(
        Finding.Observed,
        requireNonNullElse(clearance.getRefusal(), "no other member is this cluster"));
    member.touchAll();
    member
        .state
        .getRendering()
        .forEach(plugin -> member.step.timers().set(member.step.now(), Installer.RENDER, plugin));
  }

  private void reached(ClusterFacts facts) {
    MemberState state = member.state;
    if (state.getUnreachable() != null) {
      state.setNotBefore(0);
    }
    state.setUnreachable(null);
    String identity = requireNonNullElse(facts.getIdentity(), "");
    boolean replaced = state.getIdentity() != null && !state.getIdentity().equals(identity);
    if (replaced) {
      member.step.note(Finding.Observed, "another cluster stands in this one's place");
      new UnwantedObjects(member).forgetAll();
      inventory.forgetWhatWasSeen();
      member
          .installations
          .ids()
          .forEach(plugin -> new Releases(member, inventory, plugin).forgetHistory());
      targets.forgetWhatWasSeen();
    }
    state.setIdentity(identity);
    boolean upgraded = !Objects.equals(state.getVersion(), facts.getVersion());
    state.setVersion(facts.getVersion());
    Set<String> changed = storeApis(facts);
    for (String plugin : member.installations.ids()) {
      Installation installation = member.installations.require(plugin);
      boolean affected =
          replaced
              || installation.getApis().stream().anyMatch(changed::contains)
              || (installation.getReadsFacts() && (upgraded || !changed.isEmpty()));
      if (installation.getStale()) {
        installer.renderSoon(plugin, installation.getCause(), installation.getChangedBy());
      } else if (affected && member.assignments.get(plugin) != null) {
        installer.renderSoon(plugin, member.step.position(), null);
      }
    }
  }

  /**
   * Returns the APIs that came, went or changed. A group whose discovery failed stays as it was.
   */
  private Set<String> storeApis(ClusterFacts facts) {
    Set<String> changed = new HashSet<>();
    Set<String> missing = new TreeSet<>(member.apis.ids());
    for (ApiResource api : facts.getApis()) {
      String key = Identity.api(api.getApiVersion(), api.getKind());
      missing.remove(key);
      ApiResource known = member.apis.get(key);
      if (!api.equals(known)) {
        member.apis.put(key, api);
      }
      // No render depends on the rest.
      if (known == null
          || known.getNamespaced() != api.getNamespaced()
          || !known.getResource().equals(api.getResource())) {
        changed.add(key);
      }
    }
    for (String key : missing) {
      if (!facts.getFailedApiVersions().contains(member.apis.require(key).getApiVersion())) {
        new UnwantedObjects(member).unserved(member.apis.require(key));
        ChartCrds.unserved(member, inventory, member.apis.require(key));
        member.apis.remove(key);
        changed.add(key);
      }
    }
    Set<String> others = new TreeSet<>(facts.getOtherApis());
    member.state.getOtherApis().stream()
        .filter(
            api ->
                facts.getFailedApiVersions().stream()
                    .anyMatch(failed -> (api + "/").startsWith(failed + "/")))
        .forEach(others::add);
    changed.addAll(Sets.symmetricDifference(others, Set.copyOf(member.state.getOtherApis())));
    member.state.setOtherApis(List.copyOf(others));
    return changed;
  }

  private ClusterReport report() {
    MemberState state = member.state;
    return new ClusterReport(
        state.getUnreachable() == null,
        state.getUnreachable(),
        state.getVersion(),
        watchable(member),
        state.getIdentity(),
        state.getOtherApis());
  }

  /** As expressions see them in cluster.apis. */
  static List<String> served(Member member) {
    return ServedApis.all(watchable(member), member.state.getOtherApis());
  }

  private static List<String> watchable(Member member) {
    SortedSet<String> names = new TreeSet<>();
    for (String key : member.apis.ids()) {
      names.add(key);
      names.add(key.substring(0, key.lastIndexOf('/')));
    }
    return List.copyOf(names);
  }
}
