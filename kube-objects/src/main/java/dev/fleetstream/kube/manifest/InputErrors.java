package dev.fleetstream.kube.manifest;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;

/** Makes the errors of one input. They carry no cause, as parsers' messages quote the input. */
record InputErrors(String name) {
  FleetstreamException fault(String problem) {
    return new FleetstreamException(name + ": " + problem);
  }

  FleetstreamException fault(int line, String problem) {
    return fault("line " + line + ": " + problem);
  }

  /** For a second attempt at the same input, whose errors then also name the first one's. */
  InputErrors after(int line, String problem) {
    return new InputErrors(name + ": line " + line + ": " + problem);
  }

  FleetstreamException objectTooLarge(String place) {
    return fault(
        "%s: the object, with any aliases written out, exceeds the limit of %s MiB or %s keys and values"
            .formatted(place, Limits.OBJECT_BYTES >> 20, Limits.OBJECT_NODES));
  }

  FleetstreamException pluginTooLarge(String place) {
    return fault(
        "%s: the plugin exceeds the limit of %s MiB or %s keys and values. Split it"
            .formatted(place, Limits.PLUGIN_BYTES >> 20, Limits.PLUGIN_NODES));
  }

  FleetstreamException tooManyObjects(String place) {
    return fault(
        "%s: the plugin has more objects than the limit of %s. Split it"
            .formatted(place, Limits.PLUGIN_OBJECTS));
  }
}
