package dev.fleetstream.decide.edits;

import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The changes that one hook made to one object, in order. */
public final class Edits {
  public static final Edits NONE = new Edits(List.of());

  /**
   * What an undo took out of an object.
   *
   * @param gone the edits that others had reverted already
   */
  public record Undone(Edits found, Edits gone, boolean intact) {}

  private final List<Edit> edits;

  private Edits(List<Edit> edits) {
    this.edits = edits;
  }

  /**
   * Compares two versions, and takes out of the new one what merely repeats the old.
   *
   * @param derived new texts may have been made from the old ones
   */
  public static Edits between(ObjectNode before, ObjectNode after, boolean derived) {
    TreeDiff diff = new TreeDiff(derived);
    List<Edit> edits = diff.between(FieldPath.ROOT, before, after);
    // One of several inserted fragments, such as a closing brace, may be in the text by chance. So
    // all must be repeats.
    List<Edit> repeats =
        edits.stream()
            .filter(edit -> edit.repeats(before))
            .filter(
                edit ->
                    !(edit instanceof TextEdit text)
                        || edits.stream()
                            .filter(
                                other -> other instanceof TextEdit t && t.at().equals(text.at()))
                            .allMatch(other -> other.repeats(before)))
            .toList();
    if (repeats.isEmpty()) {
      return new Edits(edits);
    }
    var unused = new Edits(repeats).undo(after, Json.object());
    return new Edits(diff.between(FieldPath.ROOT, before, after));
  }

  /**
   * Reads what {@link #toJson} wrote.
   *
   * @throws FleetstreamException if it is something else
   */
  public static Edits fromJson(JsonNode json) {
    return new Edits(json.valueStream().map(Edit::fromJson).toList());
  }

  public JsonNode toJson() {
    return Json.array().addAll(edits.stream().map(Edit::toJson).toList());
  }

  public boolean isEmpty() {
    return edits.isEmpty();
  }

  /** Whether any changes a part of a text. */
  public boolean editsText() {
    return edits.stream().anyMatch(TextEdit.class::isInstance);
  }

  public Edits plus(Edits more) {
    return new Edits(Stream.concat(edits.stream(), more.edits.stream()).toList());
  }

  /**
   * Restores the values that are still ours.
   *
   * @param live the object as the server has it, whose managedFields say who wrote what
   */
  public Undone undo(ObjectNode object, JsonNode live) {
    List<Edit> found = new ArrayList<>();
    List<Edit> gone = new ArrayList<>();
    for (int i = edits.size() - 1; i >= 0; i--) {
      Edit edit = edits.get(i);
      edit.undo(object, place -> wroteLast(live, place))
          .ifPresentOrElse(taken -> found.add(0, taken), () -> gone.add(0, edit));
    }
    return new Undone(new Edits(found), new Edits(gone), found.equals(edits));
  }

  public void redo(ObjectNode object) {
    edits.forEach(edit -> edit.redo(object));
  }

  private static boolean wroteLast(JsonNode live, FieldPath place) {
    List<FieldHolders.Holder> holders =
        place.pointer(live).map(field -> FieldHolders.of(live, field)).orElse(List.of());
    return !holders.isEmpty()
        && holders.stream().allMatch(holder -> holder.isFleetstream() && !holder.byApply());
  }
}
