package dev.fleetstream.schemas.resource.status;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How far a revision has come. It holds enough to go on from after the loss of Kafka's data. */
public record RolloutStatus(
    @JsonPropertyDescription("Names the latest revision in approvals and in an undo.") String id,
    @JsonPropertyDescription(
            "The revision that clusters are given: the latest, or after a rollback an earlier one.")
        int target,
    @JsonPropertyDescription("The revision that the whole fleet last had; 0 if none.") int stable,
    @JsonPropertyDescription(
            "Progressing, AwaitingApproval, Paused, Halted, RolledBack or Complete.")
        String phase,
    @JsonPropertyDescription("The wave that is under way.") @Nullable String wave,
    @JsonPropertyDescription("The details.") String message,
    @JsonPropertyDescription("Why it has halted or rolled back.") @Nullable String reason,
    @JsonPropertyDescription(
            "After a halt or a rollback for failures: set the annotation fleetstream.dev/resumed to this to go on.")
        @Nullable String stop,
    @JsonPropertyDescription("The waves, in order.") List<Wave> waves) {

  /** One wave's progress. */
  public record Wave(
      @JsonPropertyDescription("Its name.") String name,
      @JsonPropertyDescription("It is done.") boolean passed,
      @JsonPropertyDescription("How many clusters it has.") int clusters,
      @JsonPropertyDescription("How many have been given the target.") int updated,
      @JsonPropertyDescription("How many of those are healthy.") int healthy,
      @JsonPropertyDescription("How many of those have failed.") int failed,
      @JsonPropertyDescription("The revision of the others, if they all have the same.")
          @Nullable Integer previous,
      @JsonPropertyDescription(
              "The updated clusters, if they are only some, and no more than twenty.")
          @Nullable List<String> updatedClusters) {}

  public static String id(int revision, String hash) {
    return revision + "-" + hash.substring(0, Math.min(8, hash.length()));
  }
}
