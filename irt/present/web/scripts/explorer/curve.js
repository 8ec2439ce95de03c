// The small chart in an item's details: the result that the fitted model expects on the item at
// each ability, with a dot for what each subject really got. Python has computed the curve.
//
// A result is a share, from 0 for the worst to 1 for the best. Subjects and items are numbers, as
// in report/matrix.js.

/* global html, svg -- shared/dom.js */
/* global withMinusSign -- shared/phrases.js */
/* global NONE -- report/matrix.js */
/* exported curvePart */

// All places are in the units of this view box, in which y runs downwards.
const CURVE_VIEW_BOX = "0 0 380 190";
const CURVE_AREA = { left: 40, width: 330, bottom: 150, height: 138 };
const SHARE_LABELS = { x: 34, drop: 4 }; // The drop centres a label on its line.
const ABILITY_LABELS_Y = 170;
const AXIS_TITLE_Y = 186;
const DOT_RADIUS = 3;
const RING_RADIUS = 6;

const MARKED_SHARES = [0, 0.5, 1];
const MARKED_ABILITIES = [-4, -2, 0, 2, 4];
// `matrix.items.curve` has each expected share as a whole number from 0 to this, item after item.
const CURVE_STEPS = 255;

/** Return the chart of an item, with a ring round the dot of `chosenSubject` unless it is NONE. */
function curvePart({ matrix, matchingSubjects }, chosenSubject, item) {
  const titlePlace = { x: CURVE_AREA.left + CURVE_AREA.width / 2, y: AXIS_TITLE_Y };
  const chart = svg(
    "svg",
    { viewBox: CURVE_VIEW_BOX, role: "img", "aria-label": "The item's curve" },
    MARKED_SHARES.map((share) => shareRule(matrix, item, share)),
    abilityLabels(matrix),
    svg("text", { ...titlePlace, "text-anchor": "middle" }, "ability"),
    curveLine(matrix, item),
    matchingSubjects.map((subject) => outcomeCircle(matrix, subject, item, "dot", DOT_RADIUS)),
    chosenSubject !== NONE && outcomeCircle(matrix, chosenSubject, item, "chosen", RING_RADIUS),
  );
  const expected = matrix.unitsOf(item) ? "expected score" : "chance of passing";
  const caption = `The line is the ${expected} at each ability. Each dot is a subject's result.`;
  return html("figure", {}, chart, html("figcaption", {}, caption));
}

function xOfAbility(matrix, ability) {
  const lowest = matrix.curveAbilities[0];
  const highest = matrix.curveAbilities.at(-1);
  return CURVE_AREA.left + (CURVE_AREA.width * (ability - lowest)) / (highest - lowest);
}

function yOfShare(share) {
  return CURVE_AREA.bottom - CURVE_AREA.height * share;
}

/** Return the horizontal grid line at a share, and its label in the item's units. */
function shareRule(matrix, item, share) {
  const { left, width } = CURVE_AREA;
  const y = yOfShare(share);
  const labelPlace = { x: SHARE_LABELS.x, y: y + SHARE_LABELS.drop };
  return [
    svg("line", { class: "grid", x1: left, x2: left + width, y1: y, y2: y }),
    svg("text", { ...labelPlace, "text-anchor": "end" }, matrix.formatShare(share, 0, item)),
  ];
}

function abilityLabels(matrix) {
  const lowest = matrix.curveAbilities[0];
  const highest = matrix.curveAbilities.at(-1);
  const abilities = MARKED_ABILITIES.filter((ability) => ability > lowest && ability < highest);
  return abilities.map((ability) => {
    const place = { x: xOfAbility(matrix, ability), y: ABILITY_LABELS_Y };
    return svg("text", { ...place, "text-anchor": "middle" }, withMinusSign(String(ability)));
  });
}

function curveLine(matrix, item) {
  const abilities = matrix.curveAbilities;
  const firstPoint = item * abilities.length;
  const points = abilities.map((ability, offset) => {
    const share = matrix.items.curve[firstPoint + offset] / CURVE_STEPS;
    return `${xOfAbility(matrix, ability)},${yOfShare(share)}`;
  });
  return svg("polyline", { class: "curve", points: points.join(" ") });
}

/** Return a circle at a subject's ability and its result, or null if it did not run the item. */
function outcomeCircle(matrix, subject, item, className, radius) {
  const { share } = matrix.outcomeAt(subject, item);
  if (share === null) return null;
  const x = xOfAbility(matrix, matrix.subjects.ability[subject]);
  return svg("circle", { class: className, cx: x, cy: yOfShare(share), r: radius });
}
