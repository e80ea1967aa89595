package dev.fleetstream.sandbox.admin;

import dev.fleetstream.sandbox.host.Loopback;
import dev.fleetstream.sandbox.host.SandboxException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** JSON over HTTP to one of the sandbox's own servers. */
public final class AdminEndpoint {
  /** Does not start with "fleetstream", so that audit logs tell the sandbox from the product. */
  public static final String USER_AGENT = "sandbox-kubelet";

  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  private final HttpClient http;
  private final URI base;
  private final Map<String, String> headers;

  private AdminEndpoint(HttpClient.Builder http, URI base, Map<String, String> headers) {
    this.http =
        http.version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build();
    this.base = base;
    this.headers = headers;
  }

  public static AdminEndpoint withCertificate(int port, AdminCredentials credentials) {
    return new AdminEndpoint(
        HttpClient.newBuilder().sslContext(credentials.mutualTrust()),
        URI.create("https://" + Loopback.address(port)),
        Map.of());
  }

  public static AdminEndpoint asAdmin(int port, AdminCredentials credentials) {
    return new AdminEndpoint(
        HttpClient.newBuilder().sslContext(credentials.trust()),
        URI.create("https://" + Loopback.address(port)),
        Map.of("Authorization", "Bearer " + credentials.token()));
  }

  public URI uri() {
    return base;
  }

  public boolean answers(String path) {
    try {
      return http.send(request(path).build(), BodyHandlers.discarding()).statusCode() == 200;
    } catch (IOException notListening) {
      return false;
    } catch (InterruptedException e) {
      throw SandboxException.interrupted("waiting for " + base, e);
    }
  }

  public JsonNode get(String path) throws IOException, InterruptedException {
    return json(http.send(request(path).build(), BodyHandlers.ofString()));
  }

  /** The timeout covers the headers only, so the body may be an endless watch. */
  public InputStream stream(String path) throws IOException, InterruptedException {
    HttpResponse<InputStream> response =
        http.send(request(path).build(), BodyHandlers.ofInputStream());
    if (response.statusCode() != 200) {
      response.body().close();
      throw new IOException("HTTP " + response.statusCode());
    }
    return response.body();
  }

  public HttpResponse<String> send(String method, String path, String contentType, JsonNode body)
      throws IOException, InterruptedException {
    return http.send(
        request(path)
            .header("Content-Type", contentType)
            .method(method, BodyPublishers.ofString(body.toString()))
            .build(),
        BodyHandlers.ofString());
  }

  public static JsonNode json(HttpResponse<String> response) throws IOException {
    if (response.statusCode() != 200) {
      throw new IOException("HTTP " + response.statusCode() + ": " + response.body());
    }
    return JsonMapper.shared().readTree(response.body());
  }

  private HttpRequest.Builder request(String path) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(base.resolve(path))
            .timeout(TIMEOUT)
            .header("User-Agent", USER_AGENT);
    headers.forEach(request::header);
    return request;
  }
}
