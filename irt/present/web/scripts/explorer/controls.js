// The form above the picture of the matrix, which filters and sorts it. This file reads the form,
// and copies it to and from the parameters of the page's address. A parameter has the name of its
// field, and the Settings in view.js explain each.

/* global byId -- shared/dom.js */
/* global withCommas -- shared/phrases.js */
/* global FILTERED_COLUMNS -- explorer/view.js */
/* exported controls, readSettings, settingsAsParameters, isSortingField, clearFilterFields,
   restoreSettings, showFindingCounts */

/** The form. */
const controls = byId("controls");
// The buttons that zoom are in the form too, and have no names.
const controlFields = [...controls.elements].filter((field) => field.name);

/** Return the form's values, as the Settings that a View takes. */
function readSettings() {
  const settings = {};
  for (const field of controlFields) {
    settings[field.name] = isCheckbox(field) ? field.checked : field.value;
  }
  return settings;
}

/** Return each field's value by name, or "" if it has its default. A checkbox is 1 or 0. */
function settingsAsParameters() {
  const parameters = {};
  for (const field of controlFields) {
    if (isCheckbox(field)) {
      parameters[field.name] = field.checked === field.defaultChecked ? "" : Number(field.checked);
    } else {
      parameters[field.name] = field.value;
    }
  }
  return parameters;
}

/** Say whether a field only changes the order of the rows or columns. */
function isSortingField(field) {
  return field.name === "sort" || field.name === "rows";
}

/** Empty the fields that hide subjects or items, and leave the order and the folding alone. */
function clearFilterFields() {
  for (const field of controlFields) {
    if (!isSortingField(field) && !isCheckbox(field)) field.value = "";
  }
}

/**
 * Set every field from URLSearchParams, or to its default if they lack it. Return the names of
 * the parameters that could not be applied, since this report has no such menu or its menu lacks
 * the value.
 */
function restoreSettings(parameters) {
  const unmet = [];
  for (const field of controlFields) {
    const value = parameters.get(field.name);
    if (isCheckbox(field)) {
      field.checked = value === null ? field.defaultChecked : value === "1";
      continue;
    }
    field.value = value ?? "";
    const menuLacksValue = field.selectedIndex === -1;
    if (menuLacksValue) {
      unmet.push(field.name);
      field.value = "";
    }
  }
  const withoutMenu = FILTERED_COLUMNS.filter((name) => !controls.elements[name]);
  return [...unmet, ...withoutMenu].filter((name) => parameters.get(name));
}

/** Say in the menu of findings how many items each would leave, given a Map of counts. */
function showFindingCounts(findingCounts) {
  for (const option of controls.elements.finding.options) {
    const finding = option.value;
    const nItems = withCommas(findingCounts.get(finding) ?? 0);
    if (finding) option.text = `${finding.replaceAll("_", " ")} (${nItems})`;
  }
}

function isCheckbox(field) {
  return field.type === "checkbox";
}
