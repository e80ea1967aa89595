package dev.fleetstream.access;

import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.MoreExecutors;
import dev.fleetstream.schemas.FleetstreamException;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.TokenRefreshInterceptor;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;

/** Builds fabric8's HTTP clients so that all clusters share one pool of threads. */
final class HttpClients extends JdkHttpClientFactory {
  static final Executor THREADS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "cluster-access");
            thread.setDaemon(true);
            return thread;
          });

  private static final int CONNECT_MILLIS = 5_000;
  private static final String USER_AGENT =
      "fleetstream/"
          + requireNonNullElse(HttpClients.class.getPackage().getImplementationVersion(), "dev");

  private final String serverName;

  private HttpClients(String serverName) {
    this.serverName = serverName;
  }

  /** Changes the config. */
  static HttpClient create(String origin, Config config) {
    String serverName = requireNonNullElse(config.getTlsServerName(), "");
    // fabric8's JDK transport would only warn that it ignores the name.
    config.setTlsServerName(null);
    config.setUserAgent(USER_AGENT);
    config.setConnectionTimeout(CONNECT_MILLIS);
    config.setRequestRetryBackoffLimit(0);
    // The JDK never pings an HTTP/2 connection, so a dead one would swallow every later request.
    config.setHttp2Disable(true);
    try {
      HttpClient.Builder builder = new HttpClients(serverName).newBuilder(config);
      if (!serverName.isEmpty() && !config.isTrustCerts()) {
        X509TrustManager authorities = (X509TrustManager) SSLUtils.trustManagers(config)[0];
        builder.sslContext(
            SSLUtils.keyManagers(config),
            new TrustManager[] {new ServerTrust(authorities, serverName)});
      }
      if (!refreshesItself(config)) {
        builder.addOrReplaceInterceptor(TokenRefreshInterceptor.NAME, null);
      }
      return builder.build();
    } catch (IOException | GeneralSecurityException | RuntimeException mayQuoteTheKey) {
      throw new FleetstreamException(
          origin + " has a certificate, key or proxy setting that cannot be used");
    }
  }

  /** fabric8 renews the tokens of an OIDC auth-provider. {@link Transport} renews all others. */
  static boolean refreshesItself(Config config) {
    return config.getAuthProvider() != null;
  }

  @Override
  protected java.net.http.HttpClient.Builder createNewHttpClientBuilder() {
    // A request is a dozen small tasks. In turn they wake one thread, and not one each.
    return java.net.http.HttpClient.newBuilder()
        .executor(MoreExecutors.newSequentialExecutor(THREADS));
  }

  @Override
  protected void additionalConfig(java.net.http.HttpClient.Builder builder) {
    // A member must not be able to send its requests on to another address.
    builder.followRedirects(java.net.http.HttpClient.Redirect.NEVER);
    if (serverName.matches(".*[a-zA-Z].*") && !serverName.contains(":")) {
      SSLParameters parameters = new SSLParameters();
      parameters.setServerNames(List.of(new SNIHostName(serverName)));
      builder.sslParameters(parameters);
    }
  }
}
