package dev.fleetstream.decide.placement.bindings;

/**
 * Why a binding may wait for an approval. Whether the last two still hold it depends on the plugin,
 * and not on the binding.
 *
 * @param numbered the removal guard holds it, or a restore of the hub's etcd
 * @param unverified it differs from a restored plugin
 * @param prune the key of a deletion beyond spec.maxPrune; empty if there is none
 */
public record HoldCauses(boolean numbered, boolean unverified, String prune) {
  public static HoldCauses parse(String value) {
    return new HoldCauses(value.charAt(0) == 'n', value.charAt(1) == 'u', value.substring(2));
  }

  /** The value by which {@link BindingGroup#HELD} is divided. */
  @Override
  public String toString() {
    return (numbered ? "n" : "-") + (unverified ? "u" : "-") + prune;
  }
}
