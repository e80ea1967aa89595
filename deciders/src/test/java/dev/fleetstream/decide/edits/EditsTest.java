package dev.fleetstream.decide.edits;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.decide.Yamls;
import dev.fleetstream.schemas.json.Json;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class EditsTest {
  private static Edits stored(ObjectNode before, ObjectNode after) {
    return Edits.fromJson(Json.parse(Json.write(Edits.between(before, after, true).toJson())));
  }

  private static ObjectNode undone(Edits edits, ObjectNode live) {
    ObjectNode base = live.deepCopy();
    var unused = edits.undo(base, live);
    return base;
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      an overwritten value returns            | {a: 1}                 | {a: 2}                       | {a: 2, b: 3}                           | {a: 1, b: 3}
      the owner's newer value stays           | {a: 1}                 | {a: 2}                       | {a: 5}                                 | {a: 5}
      a removed key returns                   | {a: 1, b: 1}           | {b: 1}                       | {b: 2}                                 | {a: 1, b: 2}
      a zero that the server omits            | {a: true}              | {a: false}                   | {}                                     | {a: true}
      a respelt quantity                      | {limits: {cpu: 100m}}  | {limits: {cpu: 0.5}}         | {limits: {cpu: 500m}}                  | {limits: {cpu: 100m}}
      a version is no quantity                | {v: '1.0'}             | {v: '1.10'}                  | {v: '1.1'}                             | {v: '1.1'}
      a defaulted container                   | {c: [{name: a}]}       | {c: [{name: a}, {name: b}]}  | {c: [{name: b, pull: x}, {name: a}]}   | {c: [{name: a}]}
      a field of a moved container            | {c: [{name: a, i: 1}]} | {c: [{name: a, i: 2}]}       | {c: [{name: z}, {name: a, i: 2}]}      | {c: [{name: z}, {name: a, i: 1}]}
      our list with the owner's item          | {}                     | {v: [{name: b}]}             | {v: [{name: b}, {name: o}]}            | {v: [{name: o}]}
      a rule among rewritten ones             | {r: [{v: [a]}]}        | {r: [{v: [a]}, {v: [b]}]}    | {r: [{v: [b]}, {v: [c]}]}              | {r: [{v: [c]}]}
      the owner's narrower rule is not ours   | {r: []}                | {r: [{v: [b]}]}              | {r: [{v: [b], names: [x]}]}            | {r: [{v: [b], names: [x]}]}
      nor is its older lookalike              | {t: [{k: a, e: x}]}    | {t: [{k: a, e: x}, {k: a}]}  | {t: [{k: a, e: x}]}                    | {t: [{k: a, e: x}]}
      a rule that the owner dropped stays out | {r: [{v: [a]}]}        | {r: [{v: [a, b]}]}           | {r: [{v: [c]}]}                        | {r: [{v: [c]}]}
      a repeated argument                     | {a: [-v, x]}           | {a: [-v, x, -v]}             | {a: [-v, y, -v]}                       | {a: [-v, y]}
      a block after edited text               | {t: "a\\nb\\n"}        | {t: "a\\nb\\nours\\n"}       | {t: "a\\nc\\nours\\nd\\n"}             | {t: "a\\nc\\nd\\n"}
      a block whose last newline was trimmed  | {t: "a\\n"}            | {t: "a\\nours\\n"}           | {t: "b\\nours"}                        | {t: "b\\n"}
      a block that was edited within          | {t: "a\\n"}            | {t: "a\\nz {\\n x\\n}\\n"}   | {t: "a\\nz {\\n y\\n}\\n"}             | {t: "a\\n"}
      lines in two places                     | {t: "a\\nb\\nc\\n"}    | {t: "a\\n1\\nb\\n2\\nc\\n"}  | {t: "a\\n1\\nB\\n2\\nc\\n"}            | {t: "a\\nB\\nc\\n"}
      a flag is not the start of another      | {t: --a}               | {t: --a --v}                 | {t: --a --verbose}                     | {t: --a --verbose}
      a computed number is no suffix          | {t: '5'}               | {t: '50'}                    | {t: '70'}                              | {t: '70'}
      a line is not the end of another        | {t: "a\\n"}            | {t: "a\\nlog\\n"}            | {t: "a\\n# log\\n"}                    | {t: "a\\n# log\\n"}
      a line that stands elsewhere too        | {t: "x\\nlog\\ny\\nz\\n"} | {t: "x\\nlog\\ny\\nlog\\nz\\n"} | {t: "w\\ny\\nlog\\nz\\nlog\\n"}  | {t: "w\\ny\\nz\\nlog\\n"}
      a verb in a rule that its owner extends | {r: [{k: [a], v: [x]}]} | {r: [{k: [a], v: [x, o]}]}  | {r: [{k: [a, b], v: [x, o, z]}]}       | {r: [{k: [a, b], v: [x, z]}]}
      a suffix on one line                    | {t: -a}                | {t: -a -b}                   | {t: -c -b}                             | {t: -c}
      """)
  void undoRestoresOnlyWhatIsStillOurs(
      String name, String before, String after, String live, String expected) {
    Edits edits = stored(Yamls.object(before), Yamls.object(after));

    assertThat(undone(edits, Yamls.object(live))).isEqualTo(Yamls.object(expected));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {r: [{v: [a]}]}          | {r: [{v: [a]}, {v: [a]}]}
      {t: "a\\nours\\nb\\n"}   | {t: "a\\nours\\nours\\nb\\n"}
      {c: [{name: a, x: 1}]}   | {c: [{name: a, x: 1}, {name: a}]}
      {t: "a\\nours\\nb\\n"}   | {t: "a\\nours\\nb\\n\\nours\\n"}
      """)
  void whatIsThereAlreadyIsNotAddedAgain(String before, String after) {
    ObjectNode result = Yamls.object(after);

    assertThat(Edits.between(Yamls.object(before), result, true).isEmpty()).isTrue();
    assertThat(result).isEqualTo(Yamls.object(before));
  }

  @Property(tries = 3_000, seed = "20261226")
  void anyChangeCanBeUndoneAndRedone(@ForAll long seed) {
    Random random = new Random(seed);
    ObjectNode before = map(random, 3);
    ObjectNode after = map(random, 3);
    Edits edits = stored(before, after);

    ObjectNode object = after.deepCopy();
    assertThat(edits.undo(object, after).intact())
        .as("%s to %s by %s", before, after, edits.toJson())
        .isTrue();
    assertThat(object).as("%s by %s", after, edits.toJson()).isEqualTo(before);
    edits.redo(object);
    assertThat(object).as("%s by %s", before, edits.toJson()).isEqualTo(after);
  }

  private static ObjectNode map(Random random, int depth) {
    ObjectNode map = Json.object();
    if (random.nextBoolean()) {
      map.put(
          "text",
          IntStream.range(0, 1 + random.nextInt(4))
              .mapToObj(i -> "line" + random.nextInt(4) + "\n")
              .collect(joining()));
    }
    if (random.nextBoolean()) {
      ArrayNode words = map.putArray("words");
      random.ints(1 + random.nextInt(3), 1, 4).forEach(words::add);
    }
    if (depth > 0 && random.nextBoolean()) {
      map.set("inner", map(random, depth - 1));
    }
    if (depth > 0 && random.nextBoolean()) {
      ArrayNode items = map.putArray("items");
      random
          .ints(1 + random.nextInt(3), 0, 3)
          .forEach(name -> items.add(map(random, depth - 1).put("name", "n" + name)));
    }
    return map;
  }
}
