/** A browser reduced to cookies and forms. It follows no redirect. */
export function visitor(bus) {
  const cookies = new Map();
  async function send(method, path, { body, headers } = {}) {
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const response = await fetch(new URL(path, bus.url), {
      method,
      body,
      redirect: "manual",
      headers: { cookie, ...headers },
    });
    for (const line of response.headers.getSetCookie()) cookies.set(...line.split(";")[0].split("="));
    const html = await response.text();
    const text = (html.split("<main")[1] ?? "")
      .replace(/<\/?(bdi|span|strong|code|mark)\b[^>]*>/g, "")
      .replace(/(<[^>]*>|\s)+/g, " ");
    return {
      status: response.status,
      headers: response.headers,
      location: response.headers.get("location"),
      html,
      text,
    };
  }
  const token = async () => /name="csrf" value="([^"]+)"/.exec((await send("GET", "/sign-in/link")).html)[1];
  const post = async (path, fields = {}, headers = {}) =>
    send("POST", path, { body: new URLSearchParams({ csrf: await token(), ...fields }), headers });
  return {
    ...{ cookies, send, token, post },
    get: (path, headers) => send("GET", path, { headers }),
    press: (link) => post("/sign-in/link", { token: new URL(link).searchParams.get("token") }),
  };
}

export async function linkFor(bus, source, body = {}) {
  return (await bus.as(source).post("/v1/sign-in-links", body)).body.url;
}

export async function signedIn(bus, source) {
  const person = visitor(bus);
  await person.press(await linkFor(bus, source));
  return person;
}
