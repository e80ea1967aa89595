package dev.fleetstream.applier.actions;

import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** How a command ended, if it did not fail. The parts are those of an {@link Outcome}. */
record CommandResult(
    Result result,
    boolean recovered,
    @Nullable JsonNode object,
    @Nullable List<FieldChange> diff,
    List<String> warnings) {
  static CommandResult of(Result result, @Nullable JsonNode object) {
    return new CommandResult(result, false, object, null, List.of());
  }

  static CommandResult alreadyInPlace(Result result, @Nullable JsonNode object) {
    return new CommandResult(result, true, object, null, List.of());
  }

  CommandResult withDiff(@Nullable List<FieldChange> changes) {
    return new CommandResult(result, recovered, object, changes, warnings);
  }

  CommandResult withWarnings(List<String> others) {
    return new CommandResult(result, recovered, object, diff, others);
  }

  Outcome toOutcome(CommandHeader command) {
    return Outcome.newBuilder()
        .setCommand(command)
        .setResult(result)
        .setRecovered(recovered)
        .setObject(object == null ? null : Json.write(object))
        .setDiff(diff)
        .setWarnings(warnings)
        .setTime(System.currentTimeMillis())
        .build();
  }
}
