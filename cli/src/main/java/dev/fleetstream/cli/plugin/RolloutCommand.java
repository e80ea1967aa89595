package dev.fleetstream.cli.plugin;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.options.Names;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fleetstream rollout pause}, {@code resume} and {@code undo}. */
@Command(
    name = "rollout",
    description = "Follow and steer a revision's way over the fleet.",
    synopsisSubcommandLabel = "COMMAND")
public final class RolloutCommand {
  private final Terminal terminal;

  static final class Target {
    @Parameters(
        paramLabel = "PLUGIN",
        converter = Names.Resource.class,
        description = "The plugin's name.")
    String name = "";

    @Mixin HubOptions hub;
  }

  public RolloutCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  /** It does not wait for a status: a pause is most wanted when something is wrong. */
  @Command(
      description =
          "Give no further cluster a new revision. Each is still healed to the one that it has.")
  void pause(@Mixin Target target) {
    PluginControls plugin = PluginControls.read(target.hub, target.name);
    plugin.waves();
    plugin.annotate(Map.of(WellKnownKeys.ROLLOUT_PAUSED, "true"));
    terminal.result("paused the rollouts of " + target.name);
  }

  @Command(
      description =
          "Lift a pause, a halt, a rollback or an undo, and go on with the latest revision.")
  void resume(@Mixin Target target) {
    PluginControls plugin =
        PluginControls.current(BlockingClient.hub(target.hub.client()), target.name);
    RolloutStatus rollout = plugin.rollout();
    boolean stopped =
        rollout.stop() != null || plugin.annotationForLatest(WellKnownKeys.UNDO).isPresent();
    if (!plugin.annotation(WellKnownKeys.ROLLOUT_PAUSED).isEmpty()) {
      plugin.annotate(Map.of(WellKnownKeys.ROLLOUT_PAUSED, ""));
      // Whoever lifts a pause may not know of the failure, and should not send the revision out
      // again by accident.
      terminal.result(
          "lifted the pause of %s%s"
              .formatted(
                  target.name,
                  stopped
                      ? ", which is still %s. Resume once more to try revision %s again"
                          .formatted(rollout.phase(), plugin.status().revision())
                      : ""));
    } else if (stopped) {
      plugin.annotate(
          Map.of(
              WellKnownKeys.UNDO,
              "",
              WellKnownKeys.RESUMED,
              requireNonNullElse(rollout.stop(), "")));
      terminal.result(
          "resumed revision %s of %s".formatted(plugin.status().revision(), target.name));
    } else {
      terminal.result("nothing to resume: " + rollout.message());
    }
  }

  @Command(
      description =
          "Give all clusters an earlier revision at once, until the plugin's content changes again.")
  void undo(
      @Mixin Target target,
      @Option(
              names = "--to",
              paramLabel = "N",
              description =
                  "A revision that went through all waves. Default: the last one before the latest.")
          @Nullable Integer to) {
    PluginControls plugin =
        PluginControls.current(BlockingClient.hub(target.hub.client()), target.name);
    PluginStatus status = plugin.status();
    RolloutStatus rollout = plugin.rollout();
    List<Integer> earlier =
        status.revisions().stream()
            .filter(revision -> revision.released() && revision.revision() < status.revision())
            .map(PluginStatus.Revision::revision)
            .toList();
    if (earlier.isEmpty()) {
      throw new FleetstreamException(
          "%s has no earlier revision that went through all waves".formatted(target.name));
    }
    // Later ones than the stable one have been undone themselves.
    int revision =
        to != null
            ? to
            : earlier.contains(rollout.stable())
                ? rollout.stable()
                : earlier.get(earlier.size() - 1);
    if (!earlier.contains(revision)) {
      throw new FleetstreamException(
          "%s cannot return to revision %s. The kept ones that went through all waves before the latest are %s"
              .formatted(target.name, revision, earlier));
    }
    plugin.annotate(Map.of(WellKnownKeys.UNDO, rollout.id() + ":" + revision));
    terminal.result(
        "rolling %s back to revision %s. That holds until its content changes, or `fleetstream rollout resume %1$s`"
            .formatted(target.name, revision));
  }
}
