package dev.fleetstream.testkit;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Plain requests to an API server: none of the product's code, and no process for each as with
 * kubectl.
 */
public final class KubeApi {
  public static final String APPLY = "application/apply-patch+yaml";
  public static final String MERGE = "application/merge-patch+json";
  public static final String JSON = "application/json";

  private static final String METADATA = JSON + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

  private static final String DISCOVERY =
      JSON + ";as=APIGroupDiscoveryList;g=apidiscovery.k8s.io;v=v2";

  private final URI server;
  private final String token;
  private final HttpClient http;

  KubeApi(Kubectl kubectl) {
    JsonNode config =
        JsonMapper.shared()
            .readTree(kubectl.run("", List.of("config", "view", "--raw", "-o=json")));
    server = URI.create(config.at("/clusters/0/cluster/server").asString());
    token = config.at("/users/0/user/token").asString();
    http =
        HttpClient.newBuilder()
            .sslContext(
                trusting(config.at("/clusters/0/cluster/certificate-authority-data").asString()))
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
  }

  /**
   * Returns nothing if there is no such object.
   *
   * @throws IOException if the server is down, or refuses
   */
  public Optional<JsonNode> send(String method, String path, String type, String body)
      throws IOException, InterruptedException {
    // What the tests put is large, and need not come back.
    return exchange(method, path, type, body, method.equals("PUT") ? METADATA : JSON);
  }

  /** The groups under "/api" or "/apis", each with its versions and their resources. */
  JsonNode discover(String root) throws IOException, InterruptedException {
    return exchange("GET", root, JSON, "", DISCOVERY).orElseThrow().path("items");
  }

  private Optional<JsonNode> exchange(
      String method, String path, String type, String body, String accept)
      throws IOException, InterruptedException {
    HttpResponse<String> answer = request(method, path, type, body, accept);
    if (answer.statusCode() == 404) {
      return Optional.empty();
    }
    if (answer.statusCode() >= 300) {
      throw new IOException(method + " " + path + ": " + answer.body());
    }
    return Optional.of(JsonMapper.shared().readTree(answer.body()));
  }

  HttpResponse<String> request(String method, String path, String type, String body, String accept)
      throws IOException, InterruptedException {
    return http.send(
        HttpRequest.newBuilder(server.resolve(path))
            .timeout(Duration.ofSeconds(30))
            .headers(
                "Authorization", "Bearer " + token, "Content-Type", type, "User-Agent", "tests")
            .header("Accept", accept)
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }

  public Optional<JsonNode> get(String path) throws IOException, InterruptedException {
    return send("GET", path, JSON, "");
  }

  private static SSLContext trusting(String certificate) {
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      store.setCertificateEntry(
          "server",
          CertificateFactory.getInstance("X.509")
              .generateCertificate(
                  new ByteArrayInputStream(Base64.getDecoder().decode(certificate))));
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
