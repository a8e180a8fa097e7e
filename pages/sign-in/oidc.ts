import type { Configuration } from "openid-client";
import { UserError } from "../../schemas/user-error.js";

const TIMEOUT_S = 10;
const DISCOVERY_LIFETIME_MS = 60 * 60_000;
const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];

/** The browser keeps this in a sealed cookie while it is at the provider. */
export interface Attempt {
  verifier: string;
  state: string;
  nonce: string;
}

/** Runs the authorization code flow with PKCE. The library is loaded at the first sign-in. */
export class OidcProvider {
  #discovered?: { configuration: Promise<Configuration>; atMs: number };
  readonly #clientSecret: string | undefined;

  constructor(
    readonly issuer: URL,
    readonly clientId: string,
    clientSecret: string | undefined,
  ) {
    this.#clientSecret = clientSecret;
  }

  async begin(callbackUrl: string): Promise<{ url: string; attempt: Attempt }> {
    const client = await import("openid-client");
    const attempt = {
      verifier: client.randomPKCECodeVerifier(),
      state: client.randomState(),
      nonce: client.randomNonce(),
    };
    const url = client.buildAuthorizationUrl(await this.#configuration(), {
      redirect_uri: callbackUrl,
      scope: "openid email",
      code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
      state: attempt.state,
      nonce: attempt.nonce,
    });
    return { url: url.href, attempt };
  }

  /** Returns the person's address, if the provider has verified it. */
  async finish(callback: URL, attempt: Attempt): Promise<string | undefined> {
    const client = await import("openid-client");
    const configuration = await this.#configuration();
    const tokens = await client.authorizationCodeGrant(configuration, callback, {
      pkceCodeVerifier: attempt.verifier,
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
    });
    const identity = tokens.claims();
    if (!identity) return undefined;
    // A provider may keep these claims out of the ID token, and give them only when asked.
    const { email, email_verified } =
      "email_verified" in identity
        ? identity
        : await client.fetchUserInfo(configuration, tokens.access_token, identity.sub);
    return email_verified === true && typeof email === "string" ? email : undefined;
  }

  #configuration(): Promise<Configuration> {
    if (!this.#discovered || performance.now() - this.#discovered.atMs > DISCOVERY_LIFETIME_MS) {
      this.#discovered = { configuration: this.#discover(), atMs: performance.now() };
      this.#discovered.configuration.catch(() => {
        this.#discovered = undefined;
      });
    }
    return this.#discovered.configuration;
  }

  async #discover(): Promise<Configuration> {
    const client = await import("openid-client");
    const authentication = this.#clientSecret ? client.ClientSecretBasic(this.#clientSecret) : client.None();
    return client.discovery(this.issuer, this.clientId, undefined, authentication, {
      timeout: TIMEOUT_S,
      execute: this.issuer.protocol === "http:" ? [client.allowInsecureRequests] : [],
    });
  }
}

export function oidcProvider({
  OIDC_ISSUER,
  OIDC_CLIENT_ID,
  OIDC_CLIENT_SECRET,
}: NodeJS.ProcessEnv): OidcProvider | undefined {
  const [given, clientId, clientSecret] = [OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET].map((value) =>
    value?.trim(),
  );
  if (!given && !clientId && !clientSecret) return undefined;
  if (!given || !clientId) {
    throw new UserError(
      "OpenID Connect needs both OIDC_ISSUER and OIDC_CLIENT_ID: set both, or unset every OIDC_ variable.",
    );
  }
  const issuer = URL.canParse(given) ? new URL(given) : undefined;
  if (issuer?.protocol !== "https:" && !(issuer?.protocol === "http:" && LOOPBACK_HOSTS.includes(issuer.hostname))) {
    throw new UserError(
      "OIDC_ISSUER must be an https address, such as https://accounts.google.com. Plain http is for loopback only.",
    );
  }
  return new OidcProvider(issuer, clientId, clientSecret);
}
