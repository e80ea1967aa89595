package dev.fleetstream.cli.doctor;

import dev.fleetstream.cli.client.ServerOption;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.options.KafkaOptions;
import dev.fleetstream.cli.options.MemberOptions;
import dev.fleetstream.cli.output.OutputOption;
import dev.fleetstream.cli.output.TextTable;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.checks.KafkaChecks;
import dev.fleetstream.schemas.Check;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

/** {@code fleetstream doctor}. */
@Command(
    name = "doctor",
    description =
        "Check Kafka, the services, the hub, the members and the permissions. It changes nothing.",
    footer = {"", "Exit status: 1 if a check fails. Warnings do not count."})
public final class DoctorCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Mixin HubOptions hub;
  @Mixin ServerOption server;
  @Mixin KafkaOptions kafka;
  @Mixin MemberOptions members;

  @Mixin OutputOption output;

  public DoctorCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    List<Check> checks =
        new ArrayList<>(kafka.isGiven() ? KafkaChecks.run(kafka.settings()) : askServer());
    checks.addAll(HubSetupChecks.run(hub::client, members.allowedExec()));
    boolean healthy = checks.stream().noneMatch(check -> check.result() == Check.Result.Failed);
    output.format.print(
        terminal,
        output.format.render(
            Json.object().put("healthy", healthy).set("checks", Json.tree(checks)),
            () -> table(checks)));
    return healthy ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  /** Only it knows the address of an embedded broker. */
  private List<Check> askServer() {
    try {
      return List.of(
          Json.bind(server.client().get("kafka/checks", Map.of()).path("checks"), Check[].class));
    } catch (FleetstreamException e) {
      return List.of(
          Check.failed(
              "Kafka", String.valueOf(e.getMessage()), "To check Kafka without it, give --kafka."));
    }
  }

  private static String table(List<Check> checks) {
    TextTable table = new TextTable("RESULT", "CHECK", "DETAIL");
    checks.forEach(
        check ->
            table.add(
                Stream.ofNullable(check.remedy()).map(remedy -> "Remedy: " + remedy).toList(),
                check.result().name(),
                check.subject(),
                check.detail()));
    return table.drain();
  }
}
