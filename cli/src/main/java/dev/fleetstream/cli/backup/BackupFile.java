package dev.fleetstream.cli.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A backup that has been read through once, and found intact. */
record BackupFile(ZipFile zip, BackupHeader header) implements AutoCloseable {
  static final String OBJECTS = "hub/";
  static final String DATA = "data/";

  private static final String KEY =
      OBJECTS
          + "api/v1/namespaces/"
          + WellKnownKeys.HUB_NAMESPACE
          + "/secrets/"
          + KeySecret.NAME
          + ".json";

  static BackupFile open(Path file) throws IOException {
    ZipFile zip = null;
    try {
      zip = new ZipFile(file.toFile());
      BackupFile backup = new BackupFile(zip, header(file, zip));
      backup.check();
      zip = null;
      return backup;
    } catch (ZipException | EOFException | JacksonException e) {
      // A parser's own message could quote a credential.
      throw new FleetstreamException(
          "%s is cut short, is damaged, or was not made by `fleetstream backup`%s. Nothing was written."
              .formatted(file, e instanceof ZipException ? " (" + e.getMessage() + ")" : ""));
    } finally {
      if (zip != null) {
        zip.close();
      }
    }
  }

  /** In the order in which they are to be created. */
  List<ZipEntry> objects() {
    return entries(OBJECTS);
  }

  /** The files of the data folder. Their names start with {@link #DATA}. */
  List<ZipEntry> data() {
    return entries(DATA);
  }

  ObjectNode key() throws IOException {
    return read(zip, KEY);
  }

  ObjectNode read(ZipEntry object) throws IOException {
    return read(zip, object.getName());
  }

  @Override
  public void close() throws IOException {
    zip.close();
  }

  private static BackupHeader header(Path file, ZipFile zip) throws IOException {
    JsonNode json = read(zip, BackupHeader.ENTRY);
    if (!Json.text(json, "/kind").equals(BackupHeader.KIND)) {
      throw new ZipException("its header is another program's");
    }
    if (json.path("format").asInt(0) != BackupHeader.FORMAT) {
      throw new FleetstreamException(
          "%s has the format %s, and this release reads format %s. Restore it with the release that made it."
              .formatted(file, json.path("format"), BackupHeader.FORMAT));
    }
    if (!Stream.of("id", "created", "server", "hub", "nullsSince").allMatch(json::hasNonNull)) {
      throw new ZipException("its header is incomplete");
    }
    return Json.bind(json, BackupHeader.class);
  }

  private void check() throws IOException {
    for (ZipEntry entry : entries("")) {
      // ZipFile itself checks no checksum.
      try (CheckedInputStream content =
          new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
        content.transferTo(OutputStream.nullOutputStream());
        if (content.getChecksum().getValue() != entry.getCrc()) {
          throw new ZipException("the checksum of " + entry.getName() + " is wrong");
        }
      }
      String name = entry.getName();
      boolean known =
          name.startsWith(OBJECTS)
              ? BackupObjects.isBackedUp(read(entry))
              : name.equals(BackupHeader.ENTRY)
                  || (name.startsWith(DATA)
                      && BrokerSnapshot.mayHold(name.substring(DATA.length())));
      if (!known) {
        throw new ZipException("no backup has an entry such as " + name);
      }
    }
    Sealing.of(key());
  }

  private List<ZipEntry> entries(String prefix) {
    return zip.stream()
        .filter(entry -> entry.getName().startsWith(prefix) && !entry.isDirectory())
        .map(ZipEntry.class::cast)
        .toList();
  }

  private static ObjectNode read(ZipFile zip, String name) throws IOException {
    ZipEntry entry = zip.getEntry(name);
    if (entry == null) {
      throw new ZipException("it lacks " + name);
    }
    try (InputStream content = zip.getInputStream(entry)) {
      return Json.parseObject(new String(content.readAllBytes(), UTF_8));
    }
  }
}
