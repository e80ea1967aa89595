package dev.fleetstream.sandbox.host;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Sole use of a folder. The system releases it when the process ends, however it ends. */
public final class FolderLock implements AutoCloseable {
  // Closing any channel to a file drops this process's lock on it, so a second attempt from this
  // JVM
  // has to be refused without opening the file.
  private static final Set<Path> held = ConcurrentHashMap.newKeySet();

  // The garbage collector closes a channel that nothing refers to, while the folder may be in use.
  private static final Set<FileChannel> open = ConcurrentHashMap.newKeySet();

  private final Path file;
  private final FileChannel channel;

  private FolderLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
    open.add(channel);
  }

  /** Creates the folder if needed, and fails if it is in use. */
  public static FolderLock acquire(Path folder) {
    return tryAcquire(folder)
        .orElseThrow(
            () ->
                new SandboxException(
                    folder
                        + " is in use by another Fleetstream. Stop that one, or choose another folder."));
  }

  public static Optional<FolderLock> tryAcquire(Path folder) {
    try {
      Path file = Files.createDirectories(folder).toRealPath().resolve("sandbox.lock");
      return held.add(file) ? lock(file) : Optional.empty();
    } catch (IOException e) {
      throw SandboxException.because("cannot use the folder " + folder, e);
    }
  }

  private static Optional<FolderLock> lock(Path file) throws IOException {
    FileChannel channel = null;
    boolean locked = false;
    try {
      channel = FileChannel.open(file, CREATE, WRITE);
      locked = channel.tryLock() != null;
      return locked ? Optional.of(new FolderLock(file, channel)) : Optional.empty();
    } finally {
      if (!locked) {
        if (channel != null) {
          channel.close();
        }
        held.remove(file);
      }
    }
  }

  @Override
  public synchronized void close() {
    if (!channel.isOpen()) {
      return;
    }
    try {
      channel.close();
    } catch (IOException e) {
      throw SandboxException.because("cannot release " + file, e);
    } finally {
      held.remove(file);
      open.remove(channel);
    }
  }
}
