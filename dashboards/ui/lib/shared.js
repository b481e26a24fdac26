// A page that was opened by a shared link. The secret stays in the address's fragment, which a browser sends to no server.

/** @type {{secret: string, page: string, expires_at: string} | null} */
let opened = null;

/** Null unless the address is a shared link. */
export function sharedSecret() {
  return new URLSearchParams(location.hash.slice(1)).get("share");
}

/** @param {NonNullable<typeof opened>} link What the farm says of it. */
export function keepLink(link) {
  opened = link;
}

/** A chart's link outlives a rename, so the farm's name for the benchmark replaces the one in the address. */
export function followRename() {
  const [link, address] = [openedLink(), new URL(location.href)];
  const name = link && new URL(link.page, location.origin).searchParams.get("name");
  if (!name || name === address.searchParams.get("name")) return;
  address.searchParams.set("name", name);
  history.replaceState(history.state, "", address);
}

export function openedLink() {
  return opened?.secret === sharedSecret() ? opened : null;
}

/**
 * An address as this reader can follow it: with the link's secret, or not at all if the link does not show that page.
 * @param {string} href
 */
export function reachable(href) {
  const url = sharedSecret() === null ? null : new URL(href, location.href);
  if (url?.origin !== location.origin) return href;
  const link = openedLink();
  if (!link) return undefined;
  const page = new URL(link.page, location.origin);
  const isPage = url.pathname === page.pathname && url.searchParams.get("name") === page.searchParams.get("name");
  const isOfRun = page.pathname.startsWith("/runs/") && url.pathname.startsWith("/results/");
  return isPage || isOfRun ? url.pathname + url.search + location.hash : undefined;
}
