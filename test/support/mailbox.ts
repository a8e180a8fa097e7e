async function read(apiUrl, path) {
  const response = await fetch(`${apiUrl}/api/v1/${path}`);
  if (!response.ok) throw new Error(`Mailpit answered ${response.status} for ${path}`);
  return response.json();
}

/**
 * Every message that Mailpit holds for one address, oldest first, in Mailpit's own shape: `Subject`, `Text`, `HTML`,
 * `MessageID`, `From`, `To`, and `Headers`, which has a list of values for each name.
 */
export async function mailTo(apiUrl, address) {
  const query = encodeURIComponent(`to:"${address}"`);
  const { messages } = await read(apiUrl, `search?query=${query}&limit=100000`);
  const found = [];
  // Mailpit's search matches part of an address too.
  for (const { ID } of messages.filter(({ To }) => To.some(({ Address }) => Address === address)).reverse()) {
    const [message, Headers] = await Promise.all([
      read(apiUrl, `message/${ID}`),
      read(apiUrl, `message/${ID}/headers`),
    ]);
    found.push({ ...message, Headers });
  }
  return found;
}

/** The link in a message that signs its reader in. */
export function signInLinkOf(message) {
  return /https?:\/\/\S+\/sign-in\/link\?token=[\w.-]+/.exec(message.Text)?.[0];
}
