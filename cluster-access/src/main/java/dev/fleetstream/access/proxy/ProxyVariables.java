package dev.fleetstream.access.proxy;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY, in upper or lower case, by kubectl's rules. */
public final class ProxyVariables {
  private final Map<String, String> environment;

  public ProxyVariables(Map<String, String> environment) {
    this.environment = environment;
  }

  /**
   * The proxy for an http or https address. Loopback is always reached directly.
   *
   * @throws dev.fleetstream.schemas.FleetstreamException if the variable is not a proxy's address
   */
  public Optional<ProxyServer> proxyFor(URI target) {
    boolean secure = !"http".equals(target.getScheme());
    String name = secure ? "HTTPS_PROXY" : "HTTP_PROXY";
    String proxy = variable(name);
    if (proxy.isEmpty()) {
      return Optional.empty();
    }
    String host = target.getHost().toLowerCase(Locale.ROOT).replaceAll("[\\[\\]]", "");
    int port = target.getPort() >= 0 ? target.getPort() : secure ? 443 : 80;
    InetAddress address = literal(host);
    boolean direct =
        host.equals("localhost")
            || (address != null && address.isLoopbackAddress())
            || Arrays.stream(variable("NO_PROXY").toLowerCase(Locale.ROOT).split(","))
                .anyMatch(entry -> exempts(entry.strip(), host, port));
    return direct ? Optional.empty() : Optional.of(ProxyServer.parse(name, proxy));
  }

  /** For Java's HttpClient, which speaks only plain HTTP to a proxy, and sends it no login. */
  public ProxySelector asProxySelector() {
    return new ProxySelector() {
      @Override
      public List<Proxy> select(URI target) {
        return List.of(
            proxyFor(target)
                .map(
                    proxy ->
                        new Proxy(
                            Proxy.Type.HTTP,
                            InetSocketAddress.createUnresolved(proxy.host(), proxy.port())))
                .orElse(Proxy.NO_PROXY));
      }

      @Override
      public void connectFailed(URI target, SocketAddress proxy, IOException failure) {}
    };
  }

  /**
   * The variables for a child process, each in both spellings. Git prefers lower case and Helm
   * upper case, so they could otherwise take different proxies.
   */
  public Map<String, String> forChildProcess() {
    Map<String, String> variables = new HashMap<>();
    for (String name : List.of("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")) {
      if (!variable(name).isEmpty()) {
        variables.put(name, variable(name));
        variables.put(name.toLowerCase(Locale.ROOT), variable(name));
      }
    }
    return variables;
  }

  private static boolean exempts(String entry, String host, int port) {
    InetAddress address = literal(host);
    try {
      if (entry.equals("*")) {
        return true;
      }
      if (entry.contains("/")) {
        String[] range = entry.split("/", 2);
        InetAddress network = InetAddresses.forString(range[0]);
        return address != null
            && address.getClass() == network.getClass()
            && new IpSubnetFilterRule(network, Integer.parseInt(range[1]), IpFilterRuleType.ACCEPT)
                .matches(new InetSocketAddress(address, port));
      }
      HostAndPort named = HostAndPort.fromString(entry);
      if (named.getHost().isEmpty() || named.getPortOrDefault(port) != port) {
        return false;
      }
      if (address != null) {
        return address.equals(literal(named.getHost()));
      }
      // With a leading dot, an entry names only the subdomains.
      String domain = named.getHost().replaceFirst("^\\*\\.", ".");
      return domain.startsWith(".") ? host.endsWith(domain) : ("." + host).endsWith("." + domain);
    } catch (IllegalArgumentException ignoredByKubectlToo) {
      return false;
    }
  }

  private static @Nullable InetAddress literal(String host) {
    return InetAddresses.isInetAddress(host) ? InetAddresses.forString(host) : null;
  }

  private String variable(String name) {
    String upper = environment.getOrDefault(name, "");
    return upper.isEmpty() ? environment.getOrDefault(name.toLowerCase(Locale.ROOT), "") : upper;
  }
}
