// Light, dark, or whichever the system uses.

const storageKey = "kfarm-theme";
const changes = new EventTarget();

export const themes = ["system", "light", "dark"];

export function currentTheme() {
  try {
    return localStorage.getItem(storageKey) ?? "system";
  } catch {
    // Storage is blocked. Signing in will say so.
    return "system";
  }
}

/** @param {string} theme */
export function setTheme(theme) {
  localStorage.setItem(storageKey, theme);
  document.documentElement.dataset.theme = theme;
  changes.dispatchEvent(new Event("change"));
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  changes.addEventListener("change", listener);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", listener);
}

/** How many series can be told apart by colour. */
export const paletteSize = 8;

/** @param {number} index */
export function seriesColor(index) {
  return `var(--series-${index % paletteSize})`;
}

/**
 * A colour of the style sheet, in a form that a canvas takes.
 * @param {string} color
 * @param {number} [opacity]
 */
export function paint(color, opacity = 1) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = color;
  const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g) ?? [];
  probe.remove();
  return `rgba(${red}, ${green}, ${blue}, ${opacity})`;
}

document.documentElement.dataset.theme = currentTheme();
