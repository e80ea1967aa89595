package dev.fleetstream.sources;

import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/** The private folder in which each job gets one of its own, for as long as it runs. */
final class Workspace implements AutoCloseable {
  private final Path temp;
  private final Map<String, String> environment;
  private final Bounds bounds;
  private final ReadWriteLock use = new ReentrantReadWriteLock();
  private volatile boolean closed;
  private @Nullable Path root;

  Workspace(Path temp, Map<String, String> environment, Bounds bounds) {
    this.temp = temp;
    this.environment = environment;
    this.bounds = bounds;
  }

  <T> T run(Credentials credentials, Function<Job, T> work) {
    use.readLock().lock();
    Path folder = null;
    try {
      folder = Files.createTempDirectory(root(), "job");
      Supervisor supervisor = new Supervisor(folder, bounds, () -> closed);
      return work.apply(new Job(folder, environment, credentials, supervisor));
    } catch (IOException | UncheckedIOException e) {
      throw new FleetstreamException(
          "cannot use the temporary folder. Check that java.io.tmpdir is writable and has room.",
          e);
    } finally {
      if (folder != null) {
        FileUtils.deleteQuietly(folder.toFile());
      }
      use.readLock().unlock();
    }
  }

  private synchronized Path root() throws IOException {
    if (closed) {
      throw Supervisor.stopped();
    }
    // A cleaner of temporary files may have removed it while it was idle.
    if (root == null || !Files.isDirectory(root)) {
      root = Files.createTempDirectory(temp, "fleetstream-sources-").toRealPath();
    }
    return root;
  }

  @Override
  public void close() {
    closed = true;
    use.writeLock().lock();
    try {
      if (root != null) {
        FileUtils.deleteQuietly(root.toFile());
      }
    } finally {
      use.writeLock().unlock();
    }
  }
}
