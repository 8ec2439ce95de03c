const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const announceTheme = () => dispatchEvent(new Event("themechange"));

prefersDark.addEventListener("change", announceTheme);
document.getElementById("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : prefersDark.matches;
  dataset.theme = isDark ? "light" : "dark";
  announceTheme();
});
