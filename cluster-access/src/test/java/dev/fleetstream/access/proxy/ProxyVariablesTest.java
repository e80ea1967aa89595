package dev.fleetstream.access.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxyVariablesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          https://api.example      | ''                    | true
          http://api.example       | ''                    | false
          https://localhost:6443   | ''                    | false
          https://[::1]            | ''                    | false
          https://api.example      | *                     | false
          https://api.example      | other, EXAMPLE        | false
          https://api.example      | *.example             | false
          https://api.example      | .api.example          | true
          https://myapi.example    | api.example           | true
          https://api.example      | api.example:443       | false
          https://api.example:6443 | api.example:443       | true
          https://192.0.2.7        | a/b, 192.0.2.0/24     | false
          https://192.0.2.7        | 192.0.2.8/29, ::/0    | true
          https://192.0.2.7        | 2.7                   | true
          https://[2001:db8::1]    | 2001:db8::/32         | false
          https://[2001:db8::1]    | 2001:db8:0::1         | false
          """)
  void noProxyIsReadAsInKubectl(URI target, String exempt, boolean proxied) {
    var proxy =
        new ProxyVariables(Map.of("https_proxy", "ann:a%3Ab@proxy.example", "NO_PROXY", exempt))
            .proxyFor(target);

    assertThat(proxy.orElse(null))
        .isEqualTo(
            proxied
                ? new ProxyServer(ProxyServer.Type.HTTP, "proxy.example", 80, "ann", "a:b")
                : null);
  }
}
