package dev.fleetstream.cli.run.process;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import dev.fleetstream.sandbox.host.PrivateFiles;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/** The folder of one process, closed to other users, and locked until that process ends. */
public final class DataFolder implements AutoCloseable {
  private final Path path;
  private final FileChannel lock;

  private DataFolder(Path path, FileChannel lock) {
    this.path = path;
    this.lock = lock;
  }

  public static DataFolder lock(Path folder) {
    Path path = folder.toAbsolutePath().normalize();
    try {
      FileChannel lock =
          FileChannel.open(Files.createDirectories(path).resolve("lock"), CREATE, WRITE);
      if (lock.tryLock() == null) {
        lock.close();
        throw new FleetstreamException(
            path + " is in use by another Fleetstream. Stop that one, or choose another folder.");
      }
      FolderPermissions.restrict(path);
      return new DataFolder(path, lock);
    } catch (IOException e) {
      throw FileErrors.cannot("use the data folder " + path, e);
    }
  }

  /** The folder of a command that is given no --data-dir. */
  public static Path defaultFor(String command, Terminal terminal) {
    String home = terminal.variable("HOME").orElse(System.getProperty("user.home"));
    return terminal
        .variable("XDG_DATA_HOME")
        .map(Path::of)
        .orElse(Path.of(home, ".local", "share"))
        .resolve("fleetstream")
        .resolve(command);
  }

  /** Whether the folder is bound to this hub. It needs no lock. */
  public static boolean belongsTo(Path folder, String hubUid) {
    return holds(folder.resolve("hub-uid"), hubUid);
  }

  public Path resolve(String name) {
    return path.resolve(name);
  }

  /** Other programs find the broker's address and login in kafka.properties. */
  public KafkaSettings startBroker(Lifecycle lifecycle, int port, String topicPrefix) {
    EmbeddedKafka broker =
        lifecycle.open(
            () ->
                EmbeddedKafka.startWithLogin(resolve("kafka"), port, resolve("kafka.properties")));
    return new KafkaSettings(broker.bootstrapServers(), topicPrefix, broker.clientSettings());
  }

  /** Writes the server's token to the file "token", for scripts and scrapers. */
  public void writeToken(String token) {
    PrivateFiles.write(resolve("token"), token + "\n");
  }

  /** An id that is the same after a restart, for static membership in Kafka's consumer groups. */
  public String instance() {
    return readOrCreate("instance", UUID.randomUUID().toString());
  }

  /**
   * Refuses a folder that was used with another hub, since its state would take this hub for the
   * deletion of everything.
   */
  public void bindToHub(String hubUid) {
    String first = readOrCreate("hub-uid", hubUid);
    if (!first.equals(hubUid)) {
      throw new FleetstreamException(
          "%s was made for another hub: its kube-system namespace had the UID %s, and this one has %s. Check --context, or choose another --data-dir. If the hub is being restored, wait until it has the old sealing key."
              .formatted(path, first, hubUid));
    }
  }

  /** Notes the installation's sealing key, for {@link #rebindIfSameKey}. */
  public void rememberKey(String keyId) {
    PrivateFiles.write(resolve("key-id"), keyId + "\n");
  }

  /**
   * Binds the folder to a new hub that has this installation's sealing key, and so was restored
   * from the old hub.
   */
  public void rebindIfSameKey(String keyId, String hubUid) {
    if (holds(resolve("key-id"), keyId) && !belongsTo(path, hubUid)) {
      PrivateFiles.write(resolve("hub-uid"), hubUid + "\n");
    }
  }

  private static boolean holds(Path file, String text) {
    try {
      return Files.exists(file) && Files.readString(file).strip().equals(text);
    } catch (IOException e) {
      throw FileErrors.cannot("read " + file, e);
    }
  }

  private String readOrCreate(String name, String initial) {
    Path file = path.resolve(name);
    try {
      if (!Files.exists(file)) {
        Path temporary = path.resolve(name + ".new");
        Files.writeString(
            temporary,
            initial + "\n",
            CREATE,
            StandardOpenOption.TRUNCATE_EXISTING,
            StandardOpenOption.SYNC);
        Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
      }
      return Files.readString(file).strip();
    } catch (IOException e) {
      throw FileErrors.cannot("use " + file, e);
    }
  }

  @Override
  public String toString() {
    return path.toString();
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
