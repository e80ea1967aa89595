package dev.fleetstream.cli.read;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Note;
import dev.fleetstream.cli.shell.HubOptions;
import dev.fleetstream.cli.shell.MemberOptions;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.history.replay.Excerpt;
import dev.fleetstream.history.replay.Replay;
import dev.fleetstream.history.whatif.Findings;
import dev.fleetstream.history.whatif.WhatIf;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.reason.Sentences;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code fleetstream replay}. */
@Command(
    name = "replay",
    description = "Decide the recorded log again, here. It writes to no cluster and no topic.")
public final class ReplayCommand implements Callable<Integer> {
  private final Terminal terminal;
  @Spec CommandSpec command;
  @Mixin ServerOption server;
  @Mixin ExcerptOptions options;
  @Mixin HubOptions hub;
  @Mixin MemberOptions members;

  @Option(
      names = "--from",
      paramLabel = "FILE",
      description = "An archive from export. Default: what Kafka holds, through --server.")
  @Nullable Path from;

  @Option(
      names = "--verify",
      fallbackValue = "true",
      description =
          "Compare each decision, command and audit record with the recorded one. Exit with 1 at the first that differs.")
  boolean verify;

  @Option(
      names = "--with",
      paramLabel = "PATH",
      description =
          "Show how it would have gone with these FleetPlugins, FleetClusters and sources.")
  List<Path> with = new ArrayList<>();

  @Option(
      names = "--notes",
      fallbackValue = "true",
      description = "Print what each decision concludes.")
  boolean notes;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (the default), json or yaml.")
  Format format = Format.table;

  public ReplayCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    Excerpt excerpt = options.get();
    refuseIf(!with.isEmpty() && (verify || notes), "--with excludes --verify and --notes");
    refuseIf(notes && format != Format.table, "--notes needs -o table");
    refuseIf(
        from != null && excerpt.cluster() != null,
        "--from excludes --cluster. Give that to export");
    refuseIf(
        from != null && excerpt.since() != null && with.isEmpty() && !notes,
        "a replay --from a file starts where the file does. Give --since to export");
    Recording recording =
        from == null
            ? Recording.ofServer(server, excerpt, terminal)
            : Recording.ofFile(from, terminal);
    if (!with.isEmpty()) {
      return whatIf(recording, excerpt);
    }
    Replay.Result result =
        recording.readOnce(
            "replaying",
            archive ->
                Replay.run(
                    archive, excerpt, verify, (key, decision) -> print(key, decision, excerpt)));
    if (verify && result.from() == null && result.divergence() == null) {
      throw new FleetstreamException("there is no record to verify. Check --since and --until.");
    }
    ReplayReport report = new ReplayReport(result, verify);
    format.print(terminal, format.render(report.answer(), report::text));
    return result.divergence() == null ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private int whatIf(Recording recording, Excerpt excerpt) {
    try (SpecFiles files = SpecFiles.read(with, false, hub, members, terminal)) {
      Findings findings =
          recording.read(
              "replaying", archives -> WhatIf.replay(archives, files.proposal(false), excerpt));
      WhatIfReport report = new WhatIfReport(findings, files.caveats(findings));
      format.print(terminal, format.render(report.answer(), report::text));
      return findings.problems().isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
    }
  }

  private void print(String key, Decision decision, Excerpt excerpt) {
    if (notes && (excerpt.since() == null || !decision.getTime().isBefore(excerpt.since()))) {
      for (Note note : decision.getNotes()) {
        terminal.result(
            Table.oneLine(
                Stream.of(
                        ReplayReport.TIME.format(decision.getTime()),
                        requireNonNullElse(note.getCluster(), key),
                        note.getPlugin(),
                        note.getObject() == null ? null : ObjectRefs.describe(note.getObject()),
                        note.getCode() + ": " + Sentences.of(note))
                    .filter(Objects::nonNull)
                    .collect(joining("  "))));
      }
    }
  }

  private void refuseIf(boolean misuse, String why) {
    if (misuse) {
      throw new ParameterException(command.commandLine(), why);
    }
  }
}
