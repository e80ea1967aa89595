package dev.fleetstream.decide;

import static dev.fleetstream.decide.ChartFleet.MAIN;
import static dev.fleetstream.decide.ChartFleet.helmHook;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.state.ChartRun;
import dev.fleetstream.avro.state.ClusterState;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RenderedHelmHook;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.store.StateCodec;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.decide.store.Table;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReleaseStampsTest {
  private static final String KEY = "Secret default/key";

  private Consumer<Assignment> edit = assignment -> {};
  private final ChartFleet fleet =
      new ChartFleet() {
        @Override
        List<Output> decide(Task task, Logged record) {
          if (record.value() instanceof ClusterEvent event && event.getAssignment() != null) {
            edit.accept(event.getAssignment());
          }
          return super.decide(task, record);
        }
      };

  @BeforeEach
  void chartWithHooks() {
    fleet.chart(
        MAIN,
        helmHook("Secret", "key", "pre-install"),
        helmHook("Job", "one", "pre-install,pre-upgrade").replace("}}}", "}}, spec: {v: VERSION}}"),
        helmHook("Job", "two", "pre-install,pre-upgrade"));
  }

  @Test
  void otherObjectsUnderTheSameStampRunNoHook() {
    edit = assignment -> assignment.getReleases().forEach(release -> release.setStamp("same"));
    fleet.applyChart("p", "1");
    fleet.finish("one", "two");
    fleet.drain();
    fleet.applyChart("p", "2");

    assertThat(fleet.drain()).containsExactly("Configured main");
  }

  @Test
  void aRunGoesOnWhenOnlyTheRenderChanges() {
    edit =
        assignment -> {
          assignment.getReleases().forEach(release -> release.setStamp("same"));
          assignment.setRevision(1);
        };
    fleet.applyChart("p", "1");
    fleet.applyChart("p", "2");
    fleet.finish("one", "two");

    assertThat(fleet.drain())
        .containsExactly("Created key", "Created one", "Created two", "Created main");
  }

  @Test
  void aStoreOfTheFirstReleaseRunsNoHookAndWritesNothing() {
    edit = assignment -> assignment.setReleases(List.of());
    fleet.applyChart("p", "1");
    fleet.finish("one", "two");
    rewriteStoreAsTheFirstRelease(null);
    fleet.east.edit(KEY, secret -> secret.withObject("/data").put("k", "edited"));
    fleet.rest();
    fleet.drain();

    upgradeFleetstream();
    assertThat(fleet.drain()).isEmpty();
    fleet.delete(KEY);
    assertThat(fleet.value(KEY)).isEqualTo("edited");
    fleet.applyChart("p", "2");
    assertThat(fleet.state("east", "p")).contains("pre-upgrade hook Job default/one");
  }

  @Test
  void aRunOfTheFirstReleaseGoesOnWhereItWas() {
    edit = assignment -> assignment.setReleases(List.of());
    fleet.applyChart("p", "1");
    rewriteStoreAsTheFirstRelease("100001");
    upgradeFleetstream();
    fleet.finish("one", "two");

    assertThat(fleet.drain())
        .containsExactly("Created key", "Created one", "Created two", "Created main");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  /** The annotation only makes placement send the assignment again, now with its Helm releases. */
  private void upgradeFleetstream() {
    edit = assignment -> assertThat(assignment.getReleases()).isNotEmpty();
    fleet.annotate("p", WellKnownKeys.SKIP_DELETE_HOOKS, "*");
  }

  /** 0.1.0 wrote the position of the running Helm hook, if there was one, as its cursor. */
  private void rewriteStoreAsTheFirstRelease(String cursor) {
    rewrite(
        "installation",
        Installation.class,
        installation -> {
          ReleaseState release = installation.getHelm().getStates().get(0);
          installation.getHelm().setStates(List.of());
          if (cursor == null) {
            installation.getHelm().setOldStamps(Map.of("r", release.getStamp()));
          } else {
            installation
                .getHelm()
                .setOldRun(
                    new ChartRun(
                        release.getPhase(),
                        1L,
                        Map.of("r", release.getStamp()),
                        Map.of("r", "install"),
                        cursor,
                        true));
          }
        });
    rewrite("member", ClusterState.class, cluster -> cluster.setMigrated(false));
    rewrite("chart-hook", RenderedHelmHook.class, hook -> hook.setKey(""));
    rewrite(
        "object",
        TrackedObject.class,
        object -> {
          PluginClaim claim = object.getClaims().get(0);
          if (claim.getHelmHook() != HelmHookRole.None) {
            claim.setHelmHook(
                claim.getHelmHook() == HelmHookRole.Running
                    ? HelmHookRole.Running
                    : HelmHookRole.Ended);
            claim.setRelease(null);
            claim.setHelmHookKey("");
            claim.setHelmHookEvent("");
          }
        });
  }

  private <T extends SpecificRecordBase> void rewrite(
      String table, Class<T> type, Consumer<T> change) {
    for (Simulation.Task task : fleet.tasks.subList(1, fleet.tasks.size())) {
      Store store = task.store;
      for (String key : store.keys(table + "/", table + "/", 100)) {
        T value = Table.in(store, table, type).require(key.substring(table.length() + 1));
        change.accept(value);
        store.put(key, StateCodec.encode(value));
      }
    }
  }
}
