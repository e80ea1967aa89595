package dev.fleetstream.cli.backup;

import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fleetstream restore}. */
@Command(
    name = "restore",
    description =
        "Put a backup on a hub that has no installation, or give a hub its lost key back. It can be run again.")
public final class RestoreCommand implements Runnable {
  private final Terminal terminal;

  @Option(names = "--from", required = true, paramLabel = "FILE", description = "The backup.")
  Path from = Path.of("");

  @Option(
      names = "--data-dir",
      paramLabel = "FOLDER",
      description =
          "An empty data folder for up, if the backup has an embedded broker. Default: ~/.local/share/fleetstream/up.")
  @Nullable Path dataDir;

  @Mixin HubOptions hubOptions;

  public RestoreCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    try (BackupFile backup = BackupFile.open(from)) {
      BlockingClient hub = BlockingClient.hub(hubOptions.client());
      String identity = hub.identify();
      HubRestore objects = new HubRestore(backup, hub, terminal::note);
      switch (objects.check(identity)) {
        case NOTHING -> terminal.result("the hub has this backup already, so nothing was written");
        case KEY -> {
          objects.restoreKey();
          terminal.result("restored the sealing key; the rest of the hub stays as it is");
        }
        case EVERYTHING -> move(backup, objects, identity, true);
        case THE_REST -> move(backup, objects, identity, false);
      }
    } catch (IOException e) {
      throw FileErrors.cannot("restore " + from, e);
    }
  }

  private void move(BackupFile backup, HubRestore objects, String hub, boolean empty)
      throws IOException {
    BackupHeader header = backup.header();
    Optional<Boolean> oldOneRuns =
        hub.equals(header.hub()) || header.server().equals(hubOptions.client().server().toString())
            ? Optional.of(false)
            : new OldHub(header.server(), hubOptions.kubeconfig()).isRunning();
    if (oldOneRuns.orElse(false)) {
      throw new FleetstreamException(
          "Fleetstream still runs on the old hub at %s, and two installations would fight over the members. Stop it first. Nothing was written."
              .formatted(header.server()));
    }
    String start = "Start Fleetstream";
    if (!backup.data().isEmpty()) {
      Path folder = dataDir == null ? DataFolder.defaultFor("up", terminal) : dataDir;
      DataRestore data = new DataRestore(backup, folder, hub);
      data.check();
      data.run();
      start = "Run `fleetstream up --data-dir " + folder + "`";
    }
    objects.run(empty);
    terminal.result(
        "restored the backup of %s from %s".formatted(header.server(), header.created()));
    if (oldOneRuns.isEmpty()) {
      terminal.note(
          "The old hub could not be asked. Make sure that Fleetstream no longer runs there.");
    }
    terminal.note(start + ". Where a member differs from the backup, its plugin is held.");
  }
}
