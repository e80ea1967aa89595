package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The pipeline on another release of Kafka. See docs/kafka.md. */
@EnabledIfSystemProperty(named = "kafka.jars", matches = ".+")
@OwnServers
class OtherKafkaIT {
  @Test
  void pluginsAreInstalledHealedAndAudited() throws Exception {
    try (Testbed bed = new Testbed()) {
      bed.start();
      Churn churn = new Churn(bed.hub(), bed.members, 1);

      churn.install();
      awaitWanted(bed, churn);
      bed.members.forEach(member -> churn.edit(member, "configmaps/steady-0"));
      awaitWanted(bed, churn);

      for (Site member : bed.members) {
        Testbed.patiently()
            .ignoreExceptionsInstanceOf(IOException.class)
            .untilAsserted(
                () ->
                    new Oracle(churn.blueprint, member.name, member.log.writes())
                        .assertEachWriteIsIn(bed.audit(member), 0));
      }
      assertThat(bed.run("audit", "verify").succeeded().out()).contains("intact");
      assertThat(bed.run("replay", "--verify").succeeded().out()).startsWith("Verified ");
      String report = bed.run("doctor").succeeded().out();
      System.out.print(report);
      assertThat(report).contains("are set up").doesNotContain("Warning");
      bed.assertAllAlive();
    }
  }

  private static void awaitWanted(Testbed bed, Churn churn) {
    for (Site member : bed.members) {
      Testbed.patiently()
          .failFast(bed::assertAllAlive)
          .untilAsserted(
              () -> assertThat(member.contents()).isEqualTo(churn.blueprint.wantedOn(member.name)));
    }
  }
}
