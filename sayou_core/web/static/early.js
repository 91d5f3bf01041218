// What must happen before the page is drawn.
{
  const root = document.documentElement;
  try {
    if (localStorage.theme) root.dataset.theme = localStorage.theme;
  } catch {
    // Storage is switched off, so the system's theme holds.
  }

  // The cookie has taken over from the token, which must not stay in the address bar.
  const address = new URL(location);
  if (!address.pathname.startsWith(root.dataset.base)) {
    address.pathname = root.dataset.base + address.pathname.slice(1);
  }
  for (const name of ["token", "said"]) {
    if (address.searchParams.has(name)) address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
}
