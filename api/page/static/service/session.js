/** The key lives in the tab's session storage, so that it is gone when the tab closes. */
const SLOT = "upheld.key";
const KEY_LENGTH = 63;
const KEY_ID_LENGTH = 15;

export const KEY_REFUSED = "The service does not accept that key. It may be mistyped or revoked.";

export function currentKey() {
  return sessionStorage.getItem(SLOT);
}

/** A key's first characters name it in `upheld keys list`, and are no secret. */
export function keyId() {
  return currentKey()?.slice(0, KEY_ID_LENGTH);
}

/** Another key may be another account's. Whatever outlives a screen listens for `keychanged`, and empties itself. */
export function signIn(key) {
  if (key === currentKey()) return;
  sessionStorage.clear();
  sessionStorage.setItem(SLOT, key);
  window.dispatchEvent(new Event("keychanged"));
}

/** Reloading drops all that the page holds of the account. */
export function signOut() {
  sessionStorage.clear();
  location.reload();
}

/** A sign-in link ends in `#key=KEY`. Browsers send no fragment to a server; this takes it out of the address too. */
export function takeKeyFromAddress() {
  const key = location.hash.startsWith("#key") ? (new URLSearchParams(location.hash.slice(1)).get("key") ?? "") : null;
  if (key !== null) history.replaceState(null, "", location.pathname + location.search);
  return key;
}

/** Why the text cannot be a key, or null if it can. */
export function keyFault(text) {
  const hasShape = "uk_".startsWith(text) || /^uk_[0-9a-f]+$/.test(text);
  if (!hasShape || text.length > KEY_LENGTH) return "That is not a key: a key is uk_ and 60 hexadecimal digits.";
  return text.length < KEY_LENGTH ? `The key is cut short: it has ${text.length} of ${KEY_LENGTH} characters.` : null;
}
