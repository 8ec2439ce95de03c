const cards = [...document.querySelectorAll(".cards li")];
const findCards = searcher(cards.length, (k) => [cards[k].textContent]);
const finder = byId("finder");

finder?.addEventListener("submit", (event) => event.preventDefault());
finder?.addEventListener("input", () => {
  const [matches, domain] = [findCards(finder.elements.q.value), finder.elements.domain?.value];
  cards.forEach((card, k) => {
    card.hidden = !matches(k) || (domain && !JSON.parse(card.dataset.domains).includes(domain));
  });
  byId("showing").textContent = `${cards.filter((card) => !card.hidden).length} of ${cards.length}`;
});
