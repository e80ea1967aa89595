package dev.fleetstream.console.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.console.registry.Subjects.Entry;
import dev.fleetstream.schemas.json.Json;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParser;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The read routes of Confluent's schema registry, under /registry. */
public final class RegistryApi {
  private static final String ROOT = "/registry";
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

  /** An error with Confluent's error code, whose first three digits are the HTTP status. */
  public static final class Fault extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int code;

    public Fault(int code, String message) {
      super(message);
      this.code = code;
    }
  }

  private final Supplier<Subjects> subjects;

  /**
   * @param subjects throws a {@link Fault} while there are none to serve
   */
  public RegistryApi(Supplier<Subjects> subjects) {
    this.subjects = subjects;
  }

  public void addTo(RoutesConfig routes) {
    Map<String, Function<Context, Object>> reads = new LinkedHashMap<>();
    reads.put("", request -> Map.of());
    reads.put("/schemas", request -> each(withPrefix(request), RegistryApi::describe));
    reads.put("/schemas/types", request -> List.of("AVRO"));
    reads.put("/schemas/ids/{id}", request -> Map.of("schema", text(withId(request).get(0))));
    reads.put("/schemas/ids/{id}/schema", request -> Json.parse(text(withId(request).get(0))));
    reads.put("/schemas/ids/{id}/subjects", request -> each(withId(request), Entry::subject));
    reads.put("/schemas/ids/{id}/versions", request -> each(withId(request), RegistryApi::place));
    reads.put("/subjects", request -> each(withPrefix(request), Entry::subject));
    reads.put(
        "/subjects/{subject}/versions",
        request -> each(ofSubject(request), entry -> entry.version().number()));
    reads.put("/subjects/{subject}/versions/{version}", request -> describe(version(request)));
    reads.put(
        "/subjects/{subject}/versions/{version}/schema",
        request -> Json.parse(text(version(request))));
    Map.of(
            "/config",
            Map.of("compatibilityLevel", "FULL_TRANSITIVE"),
            "/mode",
            Map.of("mode", "READONLY"))
        .forEach(
            (path, setting) -> {
              reads.put(path, request -> setting);
              reads.put(
                  path + "/{subject}",
                  request -> {
                    var unused = ofSubject(request);
                    return setting;
                  });
            });
    reads.forEach((path, answer) -> routes.get(ROOT + path, handler(answer)));
    routes.post(ROOT + "/subjects/{subject}", handler(request -> describe(lookUp(request))));

    routes.get(ROOT + "/<rest>", refusal(404, "the registry has no such route"));
    Handler readOnly = refusal(42205, "Fleetstream's registry is read-only");
    routes.post(ROOT + "/<rest>", readOnly);
    routes.put(ROOT + "/<rest>", readOnly);
    routes.delete(ROOT + "/<rest>", readOnly);
  }

  private List<Entry> withPrefix(Context request) {
    String prefix = requireNonNullElse(request.queryParam("subjectPrefix"), "");
    return subjects.get().where(entry -> entry.subject().startsWith(prefix));
  }

  private List<Entry> withId(Context request) {
    String id = request.pathParam("id");
    return some(
        entry -> Integer.toString(entry.version().id()).equals(id), 40403, "Schema not found");
  }

  private List<Entry> ofSubject(Context request) {
    String subject = request.pathParam("subject");
    return some(entry -> entry.subject().equals(subject), 40401, "Subject not found");
  }

  private List<Entry> some(Predicate<Entry> condition, int code, String otherwise) {
    List<Entry> found = subjects.get().where(condition);
    if (found.isEmpty()) {
      throw new Fault(code, otherwise);
    }
    return found;
  }

  private Entry version(Context request) {
    List<Entry> versions = ofSubject(request);
    String wanted = request.pathParam("version");
    if (wanted.equals("latest") || wanted.equals("-1")) {
      return versions.get(versions.size() - 1);
    }
    if (!wanted.matches("[1-9][0-9]*")) {
      throw new Fault(42202, "A version is a number from 1, or \"latest\"");
    }
    return versions.stream()
        .filter(entry -> Integer.toString(entry.version().number()).equals(wanted))
        .findFirst()
        .orElseThrow(() -> new Fault(40402, "Version not found"));
  }

  /** It is a POST, but only asks which version a schema is. */
  private Entry lookUp(Context request) {
    List<Entry> versions = ofSubject(request);
    Schema schema;
    try {
      schema =
          new SchemaParser().parse(Json.text(Json.parse(request.body()), "/schema")).mainSchema();
    } catch (JacksonException | AvroRuntimeException | NullPointerException e) {
      // Avro reports some malformed schemas by a null check.
      throw new Fault(42201, "Invalid schema");
    }
    return versions.stream()
        .filter(entry -> entry.version().encodesAs(schema))
        .findFirst()
        .orElseThrow(() -> new Fault(40403, "Schema not found"));
  }

  private static List<Object> each(List<Entry> entries, Function<Entry, Object> part) {
    return entries.stream().map(part).distinct().toList();
  }

  private static String text(Entry entry) {
    return entry.version().schema().toString();
  }

  private static ObjectNode place(Entry entry) {
    return Json.object().put("subject", entry.subject()).put("version", entry.version().number());
  }

  private static ObjectNode describe(Entry entry) {
    return place(entry).put("id", entry.version().id()).put("schema", text(entry));
  }

  private Handler refusal(int code, String message) {
    return handler(
        request -> {
          throw new Fault(code, message);
        });
  }

  private Handler handler(Function<Context, Object> answer) {
    return request -> {
      JsonNode body;
      try {
        var unused = subjects.get();
        body = Json.tree(answer.apply(request));
      } catch (Fault fault) {
        request.status(fault.code < 1_000 ? fault.code : fault.code / 100);
        body = Json.object().put("error_code", fault.code).put("message", fault.getMessage());
      }
      request.contentType(MEDIA_TYPE).result(body.toString().getBytes(UTF_8));
    };
  }
}
