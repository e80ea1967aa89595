package dev.fleetstream.access.kubeconfig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.ExecEnvVar;
import io.fabric8.kubernetes.api.model.NamedExtension;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Runs a kubeconfig's exec plugin, with its arguments as they are and no shell between. */
final class CredentialPlugin {
  private static final Duration UNATTENDED_LIMIT = Duration.ofMinutes(1);

  /** Time for a login in a browser, or for a second factor. */
  private static final Duration ATTENDED_LIMIT = Duration.ofMinutes(10);

  private static final String CLUSTER_EXTENSION = "client.authentication.k8s.io/exec";
  private static final int OUTPUT_BYTES = 1 << 20;
  private static final Duration EXPIRY_MARGIN = Duration.ofSeconds(10);

  private final String origin;
  private final ExecConfig exec;
  private final String command;
  private final boolean own;
  private final boolean interactive;
  private final Duration limit;

  private CredentialPlugin(String origin, ExecConfig exec, String command, boolean own) {
    this.origin = origin;
    this.exec = exec;
    this.command = command;
    this.own = own;
    this.interactive = own && !"Never".equals(exec.getInteractiveMode()) && inputIsATerminal();
    this.limit = own ? ATTENDED_LIMIT : UNATTENDED_LIMIT;
  }

  /** It may ask the user to log in, so it gets the terminal. */
  static CredentialPlugin own(String origin, ExecConfig exec, Path kubeconfig) {
    String command = requireNonNullElse(exec.getCommand(), "");
    return new CredentialPlugin(
        origin,
        exec,
        command.contains(File.separator) ? kubeconfig.resolveSibling(command).toString() : command,
        true);
  }

  /** Its error output is discarded, as that may repeat its arguments, which come from a Secret. */
  static CredentialPlugin untrusted(String origin, ExecConfig exec) {
    return new CredentialPlugin(origin, exec, exec.getCommand(), false);
  }

  Login login(Login base, Cluster cluster) {
    if (!interactive && "Always".equals(exec.getInteractiveMode())) {
      throw failure("needs a terminal (interactiveMode: Always), and there is none");
    }
    Config config = base.config();
    String output = run(request(cluster, config));
    try {
      JsonNode status = Json.parse(output).path("status");
      String token = Json.text(status, "/token");
      String key = Json.text(status, "/clientKeyData");
      if (token.isEmpty() && key.isEmpty()) {
        throw failure("gave neither a token nor a certificate");
      }
      config.setAutoOAuthToken(token);
      if (!key.isEmpty()) {
        config.setClientCertData(Json.text(status, "/clientCertificateData"));
        config.setClientKeyData(key);
      }
      String expiry = Json.text(status, "/expirationTimestamp");
      return base.until(
          expiry.isEmpty()
              ? Instant.MAX
              : OffsetDateTime.parse(expiry).toInstant().minus(EXPIRY_MARGIN));
    } catch (JacksonException | DateTimeParseException quotesTheOutput) {
      throw failure("did not print an ExecCredential");
    }
  }

  private String run(ObjectNode request) {
    Process process = start(request);
    CompletableFuture<Process> ended =
        process.onExit().orTimeout(limit.toSeconds(), TimeUnit.SECONDS);
    ended.exceptionally(late -> stop(process));
    CompletableFuture<?> relayed = relayErrors(process);
    try (InputStream output = process.getInputStream()) {
      process.getOutputStream().close();
      String text = new String(output.readNBytes(OUTPUT_BYTES), UTF_8);
      int status = ended.join().exitValue();
      if (status != 0) {
        relayed.completeOnTimeout(null, 1, TimeUnit.SECONDS).join();
        throw failure("ended with status " + status + "; run it by hand to see why");
      }
      return text;
    } catch (IOException | CompletionException e) {
      throw failure("did not finish within " + limit.toSeconds() + " s");
    }
  }

  private Process start(ObjectNode request) {
    List<String> arguments = new ArrayList<>(List.of(command));
    arguments.addAll(requireNonNullElse(exec.getArgs(), List.<String>of()));
    try {
      ProcessBuilder program = new ProcessBuilder(arguments);
      if (interactive) {
        program.redirectInput(Redirect.INHERIT).redirectError(Redirect.INHERIT);
      } else if (!own) {
        program.redirectError(Redirect.DISCARD);
      }
      for (ExecEnvVar variable : requireNonNullElse(exec.getEnv(), List.<ExecEnvVar>of())) {
        program.environment().put(variable.getName(), requireNonNullElse(variable.getValue(), ""));
      }
      program.environment().put("KUBERNETES_EXEC_INFO", Json.write(request));
      return program.start();
    } catch (IOException | RuntimeException mayQuoteAValue) {
      String hint = own ? requireNonNullElse(exec.getInstallHint(), "").strip() : "";
      throw failure(
          "cannot be started; install it on the PATH" + (hint.isEmpty() ? "" : ". " + hint));
    }
  }

  /**
   * Copies the plugin's error output to System.err, which JSON logging captures. An inherited
   * stream would bypass that.
   */
  private static CompletableFuture<?> relayErrors(Process process) {
    return CompletableFuture.runAsync(
        () -> {
          try (InputStream errors = process.getErrorStream()) {
            errors.transferTo(System.err);
          } catch (IOException stopped) {
            // The plugin has been ended, and its caller says so.
          }
        },
        task ->
            new ThreadFactoryBuilder()
                .setNameFormat("credential-plugin")
                .setDaemon(true)
                .build()
                .newThread(task)
                .start());
  }

  private static Process stop(Process process) {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    return process.destroyForcibly();
  }

  /** Java's console exists only if the output is a terminal too. */
  @SuppressWarnings("SystemConsoleNull") // It can be null on Java 17, and again on 25.
  private static boolean inputIsATerminal() {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/0"))
          .toString()
          .matches("/dev/(pts/|tty).*");
    } catch (IOException notLinux) {
      return System.console() != null;
    }
  }

  private ObjectNode request(Cluster cluster, Config config) {
    ObjectNode request =
        Json.object().put("apiVersion", exec.getApiVersion()).put("kind", "ExecCredential");
    ObjectNode spec = request.putObject("spec").put("interactive", interactive);
    if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
      String authorities = TlsSettings.of(config).authorities();
      ObjectNode info =
          spec.putObject("cluster")
              .put("server", cluster.getServer())
              .put("tls-server-name", cluster.getTlsServerName())
              .put("insecure-skip-tls-verify", cluster.getInsecureSkipTlsVerify())
              .put("disable-compression", cluster.getDisableCompression())
              .put("proxy-url", cluster.getProxyUrl());
      if (!authorities.isEmpty()) {
        info.put("certificate-authority-data", authorities.getBytes(ISO_8859_1));
      }
      for (NamedExtension named :
          requireNonNullElse(cluster.getExtensions(), List.<NamedExtension>of())) {
        if (named != null && CLUSTER_EXTENSION.equals(named.getName())) {
          info.set("config", Json.parse(Serialization.asJson(named.getExtension())));
        }
      }
      info.removeNulls();
    }
    return request;
  }

  private FleetstreamException failure(String what) {
    return new FleetstreamException(
        "the credential plugin %s of %s %s".formatted(command, origin, what));
  }
}
