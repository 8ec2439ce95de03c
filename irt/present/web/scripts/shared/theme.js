// Switches a page between light and dark, by the button in its top bar or by `?theme=` in its
// address. Until one of those chooses, the system's preference holds.
//
// The styles follow by themselves. A canvas has to be painted again, so every change is announced
// by a "themechange" event on the window.

/* global byId -- shared/dom.js */

const THEMES = ["light", "dark"];
const LINKS_WITHIN_GALLERY = 'a[href^="reports/"], a[href^="../"]';

const rootElement = document.documentElement;
const systemPrefersDark = matchMedia("(prefers-color-scheme: dark)");

function announceTheme() {
  dispatchEvent(new Event("themechange"));
}

function setTheme(theme) {
  rootElement.dataset.theme = theme;
  // The links carry the theme to the next page, since files opened from disk may share no storage.
  for (const link of document.querySelectorAll(LINKS_WITHIN_GALLERY)) {
    const [path] = link.getAttribute("href").split("?");
    link.setAttribute("href", `${path}?theme=${theme}`);
  }
  announceTheme();
}

function toggleTheme() {
  const chosen = rootElement.dataset.theme;
  const isDark = chosen ? chosen === "dark" : systemPrefersDark.matches;
  const theme = isDark ? "light" : "dark";
  setTheme(theme);
  history.replaceState(history.state, "", `?theme=${theme}${location.hash}`);
}

/** Make the page light while it is being printed, whatever its theme. */
function setOnPaper(isOnPaper) {
  rootElement.classList.toggle("on-paper", isOnPaper);
  announceTheme();
}

const themeInAddress = new URLSearchParams(location.search).get("theme");
if (THEMES.includes(themeInAddress)) setTheme(themeInAddress);

byId("theme").addEventListener("click", toggleTheme);
systemPrefersDark.addEventListener("change", announceTheme);
addEventListener("beforeprint", () => setOnPaper(true));
addEventListener("afterprint", () => setOnPaper(false));
