// Filters the front page of a gallery of reports, which has a card for each report, by words and by
// the benchmark's domain. Only a large gallery has the form for that.

/* global byId -- shared/dom.js */
/* global Search -- shared/search.js */

const cards = [...document.querySelectorAll(".cards li")];
const cardSearch = new Search(cards.length, (index) => [cards[index].textContent]);
const finder = byId("finder");

function filterCards() {
  const matchesQuery = cardSearch.matcher(finder.elements.q.value);
  const domain = finder.elements.domain?.value;
  for (const [index, card] of cards.entries()) {
    const isInDomain = !domain || JSON.parse(card.dataset.domains).includes(domain);
    card.hidden = !(matchesQuery(index) && isInDomain);
  }
  const nShown = cards.filter((card) => !card.hidden).length;
  byId("showing").textContent = `${nShown} of ${cards.length}`;
}

if (finder) {
  finder.addEventListener("submit", (event) => event.preventDefault());
  finder.addEventListener("input", filterCards);
}
// Programs that print the page wait for this mark.
document.body.dataset.ready = "true";
