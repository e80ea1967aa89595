package dev.fleetstream.sources.remote;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.fleetstream.access.proxy.ProxyVariables;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.ByteArrayOutputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * Gets a file over HTTP, within a size and a time. It follows redirects itself, to guard logins.
 */
public final class Downloader {
  private static final int REDIRECTS = 10;
  private static final Set<Integer> MOVED = Set.of(301, 302, 303, 307, 308);

  private final Duration time;
  private final Cache<String, HttpClient> clientsByCaCrt =
      CacheBuilder.newBuilder().maximumSize(16).build();
  private final Map<String, String> environment;

  public Downloader(Map<String, String> environment, Duration time) {
    this.time = time;
    this.environment = environment;
  }

  public byte[] get(URI address, SourceCredentials credentials, int limit) {
    HttpClient client =
        clientsByCaCrt.asMap().computeIfAbsent(credentials.get("ca.crt"), this::newClient);
    long deadline = System.nanoTime() + time.toNanos();
    URI uri = address;
    for (int hop = 0; hop <= REDIRECTS; hop++) {
      HttpRequest.Builder request = HttpRequest.newBuilder(uri);
      if (SourceUrls.sameServer(address, uri)) {
        credentials.authorization().ifPresent(value -> request.header("Authorization", value));
      }
      ByteArrayOutputStream body = new ByteArrayOutputStream();
      HttpResponse<Void> response = send(client, request.build(), body, limit, deadline);
      if (response.statusCode() == 200) {
        return body.toByteArray();
      }
      Optional<String> location = response.headers().firstValue("Location");
      if (!MOVED.contains(response.statusCode()) || location.isEmpty()) {
        throw refused(response.statusCode());
      }
      uri = follow(uri, location.get(), List.of("https", "http"));
    }
    throw new FleetstreamException(
        "the server redirects more than " + REDIRECTS + " times. Check the address.");
  }

  /** Resolves an address that a server gave. It is not quoted, as it may be signed for one use. */
  public static URI follow(URI from, String reference, List<String> schemes) {
    URI target;
    try {
      target = SourceUrls.parse(from.resolve(reference.replace(" ", "%20")).toString(), schemes);
    } catch (IllegalArgumentException | FleetstreamException e) {
      throw new FleetstreamException(
          "the server points to an address that is not allowed. It may use %s, with no login."
              .formatted(String.join(" or ", schemes)));
    }
    if (!SourceUrls.isPlain(from) && SourceUrls.isPlain(target)) {
      throw new FleetstreamException(
          "the server points from https to http, which is not followed. Have it point to https.");
    }
    return target;
  }

  private HttpClient newClient(String caCrt) {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .connectTimeout(Duration.ofSeconds(20))
        .proxy(new ProxyVariables(environment).asProxySelector())
        .sslContext(new TrustedAuthorities(environment, caCrt).context())
        .build();
  }

  private HttpResponse<Void> send(
      HttpClient client,
      HttpRequest request,
      ByteArrayOutputStream body,
      int limit,
      long deadline) {
    CompletableFuture<Void> overflow = new CompletableFuture<>();
    Consumer<byte[]> keep =
        bytes -> {
          if (bytes.length > limit - body.size()) {
            overflow.complete(null);
          } else {
            body.writeBytes(bytes);
          }
        };
    CompletableFuture<HttpResponse<Void>> response =
        client.sendAsync(
            request, HttpResponse.BodyHandlers.ofByteArrayConsumer(part -> part.ifPresent(keep)));
    try {
      CompletableFuture.anyOf(response, overflow)
          .get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      if (overflow.isDone()) {
        throw new FleetstreamException(
            "the download is larger than the limit of %s MiB. Use a smaller source."
                .formatted(limit >> 20));
      }
      return response.get();
    } catch (TimeoutException e) {
      throw new FleetstreamException(
          "the download did not finish in %ss. Check the server.".formatted(time.toSeconds()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FetchStoppedException();
    } catch (ExecutionException e) {
      throw unreachable(request.uri().getHost(), e);
    } finally {
      response.cancel(true);
    }
  }

  private static FleetstreamException refused(int status) {
    String remedy =
        switch (status) {
          case 401, 403 -> "Check the Secret's username and password, or token.";
          case 404, 410 -> "Check the address, and whether it needs credentials.";
          default -> "Check the server.";
        };
    return new FleetstreamException("the server answers " + status + ". " + remedy);
  }

  /** Words the error itself, as the causes' messages may quote whatever the server sent. */
  private static FleetstreamException unreachable(String host, Throwable fault) {
    String problem = "the connection to %s broke. Check the server and any proxy.";
    for (Throwable cause = fault; cause != null; cause = cause.getCause()) {
      if (cause instanceof UnresolvedAddressException) {
        problem = "cannot resolve the host %s. Check the address.";
      } else if (cause instanceof ConnectException || cause instanceof HttpTimeoutException) {
        problem = "cannot connect to %s. Check the address and the network.";
      } else if (cause instanceof CertificateException) {
        problem =
            "the certificate of %s is not trusted, has expired or is for another host. If its"
                + " authority is private, add ca.crt to the Secret.";
      }
    }
    return new FleetstreamException(problem.formatted(host));
  }
}
