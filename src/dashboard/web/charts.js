// Charts, built from HTML elements and CSS, so that they fit any width and their text stays sharp.

import { h, svg } from "./dom.js";
import { snapshot } from "./source.js";
import { compact, shortDate, sum } from "./words.js";

const DAY = 86_400_000;

/** Each date in UTC from `start` to today. @param {string} start */
export function datesFrom(start) {
  const [first, last] = [
    Date.parse(start.slice(0, 10)),
    snapshot ? Date.parse(snapshot.written) : Date.now(),
  ];
  const length = Math.max(1, Math.floor((last - first) / DAY) + 1);
  return Array.from({ length }, (_, at) => new Date(first + at * DAY).toISOString().slice(0, 10));
}

/** @param {{name: string, tone: string}[]} items */
export function legend(items) {
  return h(
    "div",
    { class: "legend" },
    items.map(({ name, tone }) => h("span", { class: tone }, name)),
  );
}

/** @param {string[]} dates */
export function dateAxis(dates) {
  const marks = [0, 0.25, 0.5, 0.75, 1].map((share) => dates[Math.round(share * (dates.length - 1))]);
  return h(
    "div",
    { class: "axis" },
    marks.map((date) => h("span", {}, shortDate(date))),
  );
}

/** The top of an axis: a round, even number that is at least `most`. @param {number} most */
function axisTop(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return (
    ([1.2, 1.6, 2, 3, 4, 6, 8].find((steps) => steps * unit >= most && (steps * unit) % 2 === 0) ?? 10) * unit
  );
}

/** A stacked column for each date. @param {string[]} dates @param {Series[]} series */
export function columns(dates, series) {
  const top = axisTop(Math.max(...dates.map((_, at) => sum(series.map(({ values }) => values[at])))));
  const stacks = dates.map((date, at) => {
    const title = [shortDate(date), ...series.map(({ name, values }) => `${name}: ${values[at]}`)].join("\n");
    const parts = series.map(
      ({ tone, values }) => values[at] > 0 && h("i", { class: tone, "--share": values[at] / top }),
    );
    return h("div", { title }, parts);
  });
  const label = series.map(({ name, values }) => `${name}: ${sum(values)}`).join(", ");
  const scale = h(
    "div",
    { class: "scale" },
    [top, top / 2, 0].map((mark) => h("span", {}, compact(mark))),
  );
  return h(
    "div",
    { class: "columns", role: "img", "aria-label": label },
    scale,
    h("div", { class: "plot" }, stacks),
    dateAxis(dates),
  );
}

/** @param {number} share from 0 to 1 */
export function meter(share, tone = "accent") {
  return h("span", { class: `meter ${tone}`, "--share": Math.min(share, 1) || 0 });
}

/** @param {number} share from 0 to 1 @param {Child} centre */
export function ring(share, centre) {
  const circle = { cx: 50, cy: 50, r: 44, pathLength: 100 };
  const arc =
    share > 0 && svg("circle", { ...circle, class: "arc", "stroke-dasharray": `${share * 100} 100` });
  return h(
    "div",
    { class: "ring" },
    svg("svg", { viewBox: "0 0 100 100", "aria-hidden": "true" }, svg("circle", circle), arc),
    h("div", {}, centre),
  );
}
