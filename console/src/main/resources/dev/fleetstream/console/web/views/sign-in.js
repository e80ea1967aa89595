import { token } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "../view.js";

export function signIn(error, done) {
  const input = h("input.wide", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*", title: "A token has no spaces" });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(input.value.trim());
    done();
  };
  return h("form.sign-in.card", { onsubmit },
    h("h1", "Sign in"),
    h("p.quiet", "If you started this server on loopback, open the link that it printed when it became ready."),
    h("p.quiet", "Otherwise paste a token for the hub that may list FleetClusters and FleetPlugins. It stays in this tab."),
    h("code", "kubectl create token ACCOUNT"),
    token.get() && h("p.error", { role: "alert" }, sentence(error.message)),
    h("label", "Token", input),
    h("button.primary", "Sign in"));
}
