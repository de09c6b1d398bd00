// Not a module: it must run before the first paint, or every page would flash.
{
  const root = document.documentElement;
  if (localStorage.scheme) root.dataset.scheme = localStorage.scheme;
  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-theme]")) return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const scheme = (root.dataset.scheme ?? system) === "dark" ? "light" : "dark";
    root.dataset.scheme = localStorage.scheme = scheme;
  });
}
