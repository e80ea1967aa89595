package dev.fleetstream.console;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.status.InstallationStates;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Header;
import io.javalin.http.staticfiles.Location;
import java.util.Map;

/** The web console's files, and the security headers of every response. */
final class StaticFiles {
  /** With Trusted Types and no policy, no script can turn a string into markup. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  private StaticFiles() {}

  static void addTo(JavalinConfig config) {
    config.staticFiles.add(
        files -> {
          files.directory = "/dev/fleetstream/console/web";
          files.location = Location.CLASSPATH;
          // The build gives all files the same date, so Last-Modified would not change with an
          // upgrade.
          files.headers = Map.of(Header.CACHE_CONTROL, "no-store");
        });
    config.routes.get(
        "/parts/state-order.js",
        context ->
            context
                .contentType("text/javascript")
                .header(Header.CACHE_CONTROL, "no-store")
                .result(
                    "export default " + Json.tree(InstallationStates.MOST_URGENT_FIRST) + ";\n"));
    config.routes.before(
        context ->
            context
                .header(Header.CONTENT_SECURITY_POLICY, POLICY)
                .header(Header.X_CONTENT_TYPE_OPTIONS, "nosniff")
                .header(Header.REFERRER_POLICY, "no-referrer"));
  }
}
