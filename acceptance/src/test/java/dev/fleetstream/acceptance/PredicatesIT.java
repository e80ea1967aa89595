package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.AuditedWrite;
import dev.fleetstream.testkit.TestCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class PredicatesIT {
  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;

  @Test
  void aChildFollowsALabelOnlyChangeOfItsParentAndGoesWhenTheMatchDoes() {
    Fleet.example(east, "label-changes/member.yaml");
    Fleet.example(fleet.hub, "label-changes/plugin.yaml");
    eventually().until(() -> quota("/metadata/labels/team.example.com~1owner").equals("checkout"));

    east.kubectl(
        "label", "namespace", "shop", "--overwrite", "team.example.com/owner=payments", "pods=5");
    eventually().until(() -> quota("/metadata/labels/team.example.com~1owner").equals("payments"));
    assertThat(quota("/spec/hard/pods")).isEqualTo("5");

    east.kubectl("label", "namespace", "shop", "tenant-");
    eventually().until(() -> quota("/kind").equals("absent"));
    fleet.remove("quotas");
  }

  @Test
  void ourOwnWriteStartsNothingButAFightIsSlowedNamedAndForgotten() throws InterruptedException {
    east.kubectl("create", "configmap", "contested", "--from-literal=k=theirs");
    Instant start = Instant.now();
    fleet.plugin(
        "stamp",
        """
        hooks:
          - name: h
            target: {apiVersion: v1, kind: ConfigMap, namespace: default, name: contested}
            changes: [ResourceVersion]
            merge: {data: {k: ours, seen: "${{ object.metadata.resourceVersion }}"}}
        """);
    fleet.awaitHealthy("stamp");
    Fleet.pause(2);
    assertThat(Fleet.changedSince(east, start)).hasSize(1);

    eventually()
        .until(
            () -> {
              east.kubectl(
                  "patch",
                  "configmap",
                  "contested",
                  "--field-manager=stubborn-controller",
                  "-p",
                  "data: {k: theirs}");
              return Fleet.changedSince(east, start).size() >= 12;
            });
    fleet.awaitState(
        "east",
        "stamp",
        "Drifted",
        "ConfigMap default/contested is in a loop with stubborn-controller");
    List<Instant> times =
        Fleet.writesSince(east, start).stream()
            .filter(write -> write.code() == 200)
            .map(AuditedWrite::time)
            .toList();
    assertThat(Duration.between(times.get(10), times.get(11)))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(10));

    fleet.awaitHealthy("stamp");
    assertThat(field(east, "configmap", "default", "contested", "/data/k")).isEqualTo("ours");
    fleet.remove("stamp");
  }

  private String quota(String pointer) {
    return field(east, "resourcequota", "shop", "tenant", pointer);
  }
}
