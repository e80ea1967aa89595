package dev.fleetstream.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Where a user's servers on loopback leave their tokens for that user's commands: a file for each
 * address and port. A server locks its file while it lives, so that a command sends nothing to
 * whatever has taken the port of a server that was killed.
 */
public final class ServerTokens implements AutoCloseable {
  private record Published(Path file, FileChannel lock) {}

  private final Path folder;
  private volatile @Nullable Published published;

  ServerTokens(Path folder) {
    this.folder = folder;
  }

  public static ServerTokens ofThisUser() {
    Terminal process = Terminal.ofProcess();
    String home = process.variable("HOME").orElse(System.getProperty("user.home"));
    return new ServerTokens(
        process
            .variable("XDG_STATE_HOME")
            .map(Path::of)
            .orElse(Path.of(home, ".local", "state"))
            .resolve("fleetstream/tokens"));
  }

  /** Keeps the token in its file until {@link #close}. Without a home folder it only warns. */
  public void publish(URI server, String token) {
    try {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      Path file = fileOf(server);
      Path temporary = Files.createTempFile(folder, ".draft", "");
      FileChannel channel = FileChannel.open(temporary, StandardOpenOption.WRITE);
      published = new Published(file, channel);
      channel.lock();
      channel.write(ByteBuffer.wrap(token.getBytes(UTF_8)));
      Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      LoggerFactory.getLogger(ServerTokens.class)
          .warn(
              "{}. Commands will need --token-file with the file `token` of the data folder. XDG_STATE_HOME names another place.",
              FileErrors.cannot("keep the token in " + folder, e).getMessage());
    }
  }

  /** The token of the server at that address, if this user started it and it still runs. */
  public Optional<String> find(URI server) {
    try (FileChannel channel = FileChannel.open(fileOf(server))) {
      return isLocked(channel)
          ? Optional.of(new String(Channels.newInputStream(channel).readAllBytes(), UTF_8))
          : Optional.empty();
    } catch (IOException none) {
      return Optional.empty();
    }
  }

  @Override
  public void close() throws IOException {
    Published own = published;
    if (own != null) {
      try {
        Files.deleteIfExists(own.file());
      } finally {
        own.lock().close();
      }
    }
  }

  /** By the address that a connection goes to: ::1 may have another owner than 127.0.0.1. */
  @SuppressWarnings("AddressSelection") // HttpURLConnection and Jetty take the first one too.
  private Path fileOf(URI server) throws IOException {
    int port = server.getPort() < 0 ? server.toURL().getDefaultPort() : server.getPort();
    return folder.resolve(
        InetAddress.getByName(server.toURL().getHost()).getHostAddress() + "-" + port);
  }

  private static boolean isLocked(FileChannel channel) throws IOException {
    try {
      return channel.tryLock(0, Long.MAX_VALUE, /* shared= */ true) == null;
    } catch (OverlappingFileLockException byThisProcess) {
      return true;
    }
  }
}
