package dev.fleetstream.history.replay.archive;

import dev.fleetstream.avro.ArchiveEnd;
import dev.fleetstream.avro.ArchiveEntry;
import dev.fleetstream.avro.ArchiveHeader;
import dev.fleetstream.avro.CheckpointPart;
import dev.fleetstream.avro.Moment;
import dev.fleetstream.schemas.wire.WireFormat;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumWriter;
import org.jspecify.annotations.Nullable;

/** Writes an archive: an Avro container file, which carries its own schema. */
public final class ArchiveWriter implements AutoCloseable {
  /**
   * Zstandard has a checksum for each block, which Avro's deflate lacks. Without one, damage would
   * look like a divergence.
   */
  private static final CodecFactory CODEC = CodecFactory.zstandardCodec(1, true);

  private final DataFileWriter<ArchiveEntry> file;
  private long moments;

  public ArchiveWriter(OutputStream out) throws IOException {
    WireFormat.trustGeneratedClasses();
    SpecificData model = SpecificData.getForClass(ArchiveEntry.class);
    model.setCustomCoders(true);
    file =
        new DataFileWriter<>(
                new SpecificDatumWriter<ArchiveEntry>(ArchiveEntry.getClassSchema(), model))
            .setCodec(CODEC)
            .setSyncInterval(1 << 20)
            .create(ArchiveEntry.getClassSchema(), out);
  }

  public void header(ArchiveHeader header) {
    append(new ArchiveEntry(header, null, null, null));
  }

  public void checkpoint(CheckpointPart part) {
    append(new ArchiveEntry(null, part, null, null));
  }

  public void moment(Moment moment) {
    append(new ArchiveEntry(null, null, moment, null));
    moments++;
  }

  public void end(@Nullable String error) {
    append(new ArchiveEntry(null, null, null, new ArchiveEnd(moments, error)));
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private void append(ArchiveEntry entry) {
    try {
      file.append(entry);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
