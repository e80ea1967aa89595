package dev.fleetstream.kube.manifest;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;

/** Words the faults of one input. They carry no cause, as parsers' messages quote the input. */
record InputErrors(String name) {
  FleetstreamException fault(String problem) {
    return new FleetstreamException(name + ": " + problem);
  }

  FleetstreamException fault(int line, String problem) {
    return fault("line " + line + ": " + problem);
  }

  /** A syntax error, in plainer words if the text shows its cause. */
  FleetstreamException syntax(String text, int line, String problem) {
    return PastedText.faultNear(this, text, line).orElseGet(() -> fault(line, problem));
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
