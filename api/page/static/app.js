/** The web page: its frame, and which screen each address shows. */
import { currentAddress } from "./kit/address.js";
import { el, fill, focusHeading, mount } from "./kit/dom.js";
import { masthead, notice, pageHead } from "./kit/parts.js";
import { batchScreen } from "./screens/batch.js";
import { batchesScreen } from "./screens/batches.js";
import { checkScreen } from "./screens/check.js";
import { composeScreen } from "./screens/compose.js";
import { historyScreen } from "./screens/history.js";
import { queueScreen } from "./screens/queue.js";
import { reviewScreen } from "./screens/review.js";
import { signInScreen } from "./screens/signin.js";
import { tryKey } from "./service/api.js";
import { KEY_REFUSED, currentKey, keyFault, keyId, signIn, signOut, takeKeyFromAddress } from "./service/session.js";
import { hasUnsent } from "./service/unsent.js";
import { isUploading, uploadTray } from "./service/uploads.js";

const ADDRESS = /^\/(?:(?<section>checks|review|batches)(?:\/(?<id>\w+)(?:\/rows\/(?<row>\d+))?)?\/?)?$/;
const SECTIONS = {
  "": { label: "New check", list: composeScreen },
  checks: { label: "History", list: historyScreen, item: checkScreen },
  review: { label: "Review", list: queueScreen, item: reviewScreen },
  batches: { label: "Batches", list: batchesScreen, item: batchScreen },
};

const main = el("main");
const controls = el("div.masthead-controls");
let shown = null;
let refusedKey = null;

function route() {
  const linkFault = followSignInLink();
  const { path, query } = currentAddress();
  const parts = path.match(ADDRESS)?.groups;
  const { section = "", id, row } = parts ?? {};
  const fault = linkFault ?? (currentKey() && currentKey() === refusedKey ? KEY_REFUSED : null);
  const signedIn = currentKey() && !fault;
  const place = `${signedIn && currentKey()}/${section}/${id}`;
  const isFirst = !shown;
  // A screen with `open` follows the address by itself.
  const hasMoved = shown?.place !== place || !shown.screen.open;
  if (hasMoved) {
    shown?.leaving.abort();
    const leaving = new AbortController();
    const build = parts ? SECTIONS[section][id ? "item" : "list"] : missingScreen;
    const screen = signedIn ? build({ id, query, signal: leaving.signal, rebuild }) : signInScreen(fault, route);
    shown = { place, leaving, screen };
    document.title = `${screen.title} · Upheld`;
    fill(controls, signedIn && [navigation(parts && section), account()]);
    fill(main, screen.node);
  }
  shown.screen.open?.(row ? Number(row) : null);
  if (hasMoved && !isFirst) focusHeading(main);
}

function rebuild() {
  shown.place = null;
  route();
}

/** Returns what is wrong with the link, if anything is. */
function followSignInLink() {
  const key = takeKeyFromAddress();
  if (key === null) return null;
  if (keyFault(key)) return `This sign-in link does not work. ${keyFault(key)}`;
  signIn(key);
  // A refusal arrives as `keyrefused`; any other failure shows on the first screen that calls the service.
  tryKey(key).catch(() => {});
  return null;
}

function missingScreen() {
  const advice = notice("bad", "The page has nothing at this address. The link may be mistyped or cut short.");
  return { title: "Not found", node: el("div.stack", pageHead("Not found"), advice) };
}

function navigation(current) {
  const link = ([section, { label }]) =>
    el("a", { href: `#/${section}`, "aria-current": section === current && "page" }, label);
  return el("nav", { "aria-label": "Main" }, Object.entries(SECTIONS).map(link));
}

function account() {
  const onclick = () => (!wouldLoseWork() || confirm("Sign out, and lose what has not been sent?")) && signOut();
  return el(
    "div.account",
    el("code", { title: "The key that this tab is signed in with" }, `${keyId()}…`),
    el("button.quiet", { type: "button", onclick }, "Sign out"),
  );
}

function wouldLoseWork() {
  return hasUnsent() || isUploading();
}

window.addEventListener("hashchange", route);
window.addEventListener("beforeunload", (event) => currentKey() && wouldLoseWork() && event.preventDefault());
window.addEventListener("keyrefused", () => {
  if (refusedKey === currentKey()) return;
  refusedKey = currentKey();
  route();
});
mount(
  el("button.skip", { type: "button", onclick: () => focusHeading(main) }, "Skip to content"),
  masthead(controls),
  main,
  uploadTray,
);
route();
