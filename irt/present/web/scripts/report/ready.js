// The last script of a report. Everything has its size by now, so it can scroll to the place that
// the address names.

/* global byId -- shared/dom.js */
/* global SECTION_PARAMETER, parametersOf -- report/address.js */
/* global reportLists -- report/sections.js */

/** Return the section that the address names, or else its list if it names nothing but lists. */
function placeInAddress() {
  const parameters = parametersOf(location);
  if (parameters.has(SECTION_PARAMETER)) return byId(parameters.get(SECTION_PARAMETER));
  const owners = [...parameters.keys()].map((name) => name.match(/^(.+)\./)?.[1]);
  return owners.every((owner) => reportLists.has(owner)) ? byId(owners.at(-1)) : null;
}

placeInAddress()?.scrollIntoView();
// Programs that print the page wait for this mark.
document.body.dataset.ready = "true";
