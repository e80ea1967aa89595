const TOKEN = "fleetstream.token";
const PATIENCE = 20_000;

export class ApiError extends Error {
  /** The status is 0 if nothing answered. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }

  get needsLogin() {
    return this.status === 401 || this.status === 403;
  }
}

/**
 * A pasted token lasts as long as the tab. That of the server's link serves all tabs, and is worthless once the server
 * ends. Neither is a cookie, which the browser would send to every port of the host.
 */
export const token = {
  get: () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN),
  set: (value) => sessionStorage.setItem(TOKEN, value),
  forget() {
    sessionStorage.removeItem(TOKEN);
    localStorage.removeItem(TOKEN);
  },
  takeFromAddress() {
    const given = new URLSearchParams(location.search).get("token");
    if (given === null) return;
    history.replaceState(null, "", location.pathname + location.hash);
    if (!/^[!-~]+$/.test(given)) return;
    token.forget();
    localStorage.setItem(TOKEN, given);
  },
};

/** Leaves out what is empty. */
export function queryOf(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return query.size ? `?${query}` : "";
}

export async function get(route, query, signal) {
  let response;
  let answer;
  try {
    response = await fetch(`api/v1/${route}${queryOf(query)}`, {
      headers: token.get() ? { Authorization: `Bearer ${token.get()}` } : {},
      signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]),
    });
    answer = await response.json();
  } catch {
    signal.throwIfAborted();
    throw new ApiError(0, response ? `the answer is not Fleetstream's (HTTP ${response.status})` : "the server does not answer");
  }
  if (!response.ok) throw new ApiError(response.status, answer.error);
  return answer;
}
