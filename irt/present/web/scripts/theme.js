const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const page = document.documentElement;
const announceTheme = () => dispatchEvent(new Event("themechange"));

// The theme goes from page to page in the links, since files opened from disk may share no storage.
function setTheme(theme) {
  page.dataset.theme = theme;
  for (const link of document.querySelectorAll('a[href^="reports/"], a[href^="../"]')) {
    link.setAttribute("href", `${link.getAttribute("href").split("?")[0]}?theme=${theme}`);
  }
  announceTheme();
}

const givenTheme = new URLSearchParams(location.search).get("theme");
if (["light", "dark"].includes(givenTheme)) setTheme(givenTheme);
prefersDark.addEventListener("change", announceTheme);
document.getElementById("theme").addEventListener("click", () => {
  const isDark = page.dataset.theme ? page.dataset.theme === "dark" : prefersDark.matches;
  setTheme(isDark ? "light" : "dark");
  history.replaceState(history.state, "", `?theme=${page.dataset.theme}${location.hash}`);
});

// Paper is light. A canvas has to be told.
for (const name of ["beforeprint", "afterprint"]) {
  addEventListener(name, () => {
    page.classList.toggle("on-paper", name === "beforeprint");
    announceTheme();
  });
}
