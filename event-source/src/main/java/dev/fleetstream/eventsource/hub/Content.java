package dev.fleetstream.eventsource.hub;

import dev.fleetstream.access.Futures;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Sealed objects in chunks, or why they could not be read. */
sealed interface Content {
  /** A chunk and how to read it. */
  record Piece(ContentPart part, String objects) {}

  /** Never more than a plugin may hold. */
  record Read(List<Piece> pieces, int objects, long bytes) implements Content {
    static final Read NOTHING = new Read(List.of(), 0, 0);

    Read plus(Read more) {
      Read sum =
          new Read(
              Stream.concat(pieces.stream(), more.pieces.stream()).toList(),
              objects + more.objects,
              bytes + more.bytes);
      if (sum.objects > Limits.PLUGIN_OBJECTS) {
        throw new FleetstreamException(
            "the plugin has more objects than the limit of "
                + Limits.PLUGIN_OBJECTS
                + "; split it");
      }
      if (sum.bytes > Limits.PLUGIN_BYTES) {
        throw new FleetstreamException(
            "the plugin's objects exceed the limit of "
                + (Limits.PLUGIN_BYTES >> 20)
                + " MiB; split it");
      }
      return sum;
    }
  }

  /** The message quotes no manifest. */
  record Unreadable(String message) implements Content {}

  /** Whatever goes wrong with one plugin's text stays that plugin's problem. */
  static Content attempt(Supplier<Read> reader) {
    try {
      return reader.get();
    } catch (FleetstreamException e) {
      return new Unreadable(Futures.message(e));
    } catch (RuntimeException | StackOverflowError mayQuoteASecret) {
      return new Unreadable(
          "reading the manifests failed with " + mayQuoteASecret.getClass().getName());
    }
  }

  default Read orThrow() {
    if (this instanceof Unreadable unreadable) {
      throw new FleetstreamException(unreadable.message());
    }
    return (Read) this;
  }
}
