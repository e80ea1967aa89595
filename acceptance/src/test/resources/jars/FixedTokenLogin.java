package example;

import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;

/** Logs in with the token of its JAAS options, as a cloud's handler does with one that it fetches. */
public final class FixedTokenLogin implements AuthenticateCallbackHandler {
  private String token;

  @Override
  public void configure(Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaas) {
    token = (String) jaas.get(0).getOptions().get("token");
  }

  @Override
  public void handle(Callback[] callbacks) {
    for (Callback callback : callbacks) {
      if (callback instanceof OAuthBearerTokenCallback login) {
        long now = System.currentTimeMillis();
        login.token(new BasicOAuthBearerToken(token, Set.of(), now + 3_600_000, "fleet", now));
      }
    }
  }

  @Override
  public void close() {}
}
