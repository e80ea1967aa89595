package dev.fleetstream.cli.run.process;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.Set;
import java.util.stream.Stream;

/** Closes a data folder to the host's other users. The launcher's umask covers what is new. */
final class FolderPermissions {
  private static final Set<PosixFilePermission> OWNER =
      PosixFilePermissions.fromString("rwx------");
  private static final int STICKY = 0x200;
  private static final Set<String> OUR_ENTRIES =
      Set.of("kafka", "state", "history", "sandbox", "instance", "hub-uid", "lock");

  private FolderPermissions() {}

  /**
   * A Pod's volume belongs to root, and a folder such as /tmp serves others too. There the folder
   * stays as it is, and what Fleetstream keeps in it is closed instead.
   */
  static void restrict(Path folder) throws IOException {
    UserPrincipal user = userOfNewFiles(folder);
    if (Files.getOwner(folder).equals(user) && !servesOthers(folder)) {
      Files.setPosixFilePermissions(folder, OWNER);
      return;
    }
    for (String name : OUR_ENTRIES) {
      if (Files.exists(folder.resolve(name))) {
        restrictTree(folder.resolve(name), user);
      }
    }
  }

  /** A container's user often has no name to look up. */
  private static UserPrincipal userOfNewFiles(Path folder) throws IOException {
    Path probe = Files.createTempFile(folder, ".owner", "");
    try {
      return Files.getOwner(probe);
    } finally {
      Files.delete(probe);
    }
  }

  private static boolean servesOthers(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return ((int) Files.getAttribute(folder, "unix:mode") & STICKY) != 0
          || entries
              .filter(Files::isDirectory)
              .map(entry -> entry.getFileName().toString())
              .anyMatch(name -> !OUR_ENTRIES.contains(name) && !name.equals("lost+found"));
    }
  }

  /** All of it, because Kafka Streams opens its own folder to the group again. */
  private static void restrictTree(Path top, UserPrincipal user) throws IOException {
    try (Stream<Path> tree = Files.walk(top)) {
      for (Path path : tree.toList()) {
        if (!Files.isSymbolicLink(path) && Files.getOwner(path, NOFOLLOW_LINKS).equals(user)) {
          Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(path);
          if (permissions.retainAll(OWNER)) {
            Files.setPosixFilePermissions(path, permissions);
          }
        }
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }
}
