package dev.fleetstream.acceptance;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Inputs that would exhaust the heap, which these tests set to 512 MB, or never end. */
class LimitsIT {
  private static final String MAP =
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: %s}}";

  private final Fleet fleet = Fleet.shared();

  @Test
  void eachLimitIsRefusedByNameAndThePipelineGoesOn() {
    try (Addon addon =
        new Addon(fleet, "limits")
            .text("---\n" + MAP.formatted("limits", "good"))
            .spec("")
            .healthy()) {
      addon.text(aliasBomb()).is("Failed", "aliases", "limit of");
      addon.bytes(Addon.gzip("#".repeat(1 << 20), 500)).is("Failed", "limit of 32 MiB");
      addon
          .text("---\n" + MAP.formatted("deep", "[".repeat(5_000) + "]".repeat(5_000)))
          .is("Failed", "limit of 200");
      addon
          .bytes(Addon.gzip("---\n" + MAP.formatted("large", "x".repeat(4 << 20)), 1))
          .is("Failed", "limit of 3 MiB");
      addon
          .text(
              IntStream.rangeClosed(0, 5_000)
                  .mapToObj(i -> "---\n" + MAP.formatted("m" + i, "v"))
                  .collect(joining("\n")))
          .is("Failed", "limit of 5");

      String runaway =
          "'${{ string(lists.range(1000).map(a, lists.range(1000).map(b, lists.range(1000).map(c, c))).size()) }}'";
      fleet.plugin(
          "limits", Addon.ON_EAST + "resources: [" + MAP.formatted("limits", runaway) + "]");
      addon.is("Failed", "Iteration budget exceeded: 100000");
      assertThat(Fleet.field(fleet.east, "configmap", "default", "limits", "/data/k"))
          .isEqualTo("good");

      addon.text("---\n" + MAP.formatted("limits", "better")).spec("").healthy();
      assertThat(Fleet.field(fleet.east, "configmap", "default", "limits", "/data/k"))
          .isEqualTo("better");
    }
  }

  private static String aliasBomb() {
    return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bomb}\na0: &a0 [text]\n"
        + IntStream.range(1, 30)
            .mapToObj(i -> "a%d: &a%d [%s]\n".formatted(i, i, ("*a" + (i - 1) + ", ").repeat(9)))
            .collect(joining());
  }
}
