package dev.fleetstream.schemas.manifest;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;

/** Words the faults of one input. They carry no cause, as parsers' messages quote the input. */
record Origin(String name) {
  FleetstreamException fault(String problem) {
    return new FleetstreamException(name + ": " + problem);
  }

  FleetstreamException fault(int line, String problem) {
    return fault("line " + line + ": " + problem);
  }

  FleetstreamException tooDeep(int line) {
    return fault(line, "values are nested deeper than the limit of " + Limits.NESTING);
  }
}
