import "./map.css";

import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";

import type { FromPage, ToPage } from "../src/map/wire";
import type { Module } from "../src/protocol";
import { button, byId, element } from "./dom";

const ROLES: Module["role"][] = ["entry", "logic", "utility", "standalone", "tests"];
const MARGIN = 16;
const BOX_HEIGHT = 48;
const CHARACTER_WIDTH = 7.5;

const host = acquireVsCodeApi();

function visit(path: string): void {
  host.postMessage({ path } satisfies FromPage);
}

function svg(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

function sizeOf({ files, lines }: Module): string {
  return `${files > 1 ? `${files} files, ` : ""}${lines.toLocaleString()} lines`;
}

function box(module: Module, { x = 0, y = 0, width, height }: NodeLabel): SVGElement {
  const group = svg(
    "g",
    { class: `module ${module.role}`, transform: `translate(${x} ${y})`, role: "button", tabindex: 0 },
    svg("title", {}, `${module.path}\n${module.summary}`.trim()),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 6 }),
    svg("text", { class: "name", y: -3 }, module.name),
    svg("text", { class: "size", y: 14 }, sizeOf(module)),
  );
  group.addEventListener("click", () => {
    visit(module.path);
  });
  group.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") visit(module.path);
  });
  return group;
}

/** A smooth line that starts and ends at the outer points and bends towards the others. */
function curve(points: { x: number; y: number }[]): string {
  return points
    .map(({ x, y }, index) => {
      const next = points[index + 1];
      if (index === 0 || !next) return `${index ? "L" : "M"}${x} ${y}`;
      return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
    })
    .join("");
}

function picture({ modules, cycles }: ToPage): SVGElement {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph({
    nodesep: 28,
    ranksep: 52,
  });
  const ids = new Map(modules.map((module, index) => [module.path, `m${index}`]));
  const uses = modules.flatMap((module, index) => {
    const width = 28 + CHARACTER_WIDTH * Math.max(module.name.length, sizeOf(module).length);
    graph.setNode(`m${index}`, { width, height: BOX_HEIGHT });
    return module.depends_on.flatMap(({ module: used, weight }) => {
      const to = ids.get(used);
      const cyclic = cycles.some((cycle) => cycle.includes(module.path) && cycle.includes(used));
      return to ? [{ from: `m${index}`, to, weight, cyclic, title: `${module.path} → ${used}: ${weight}` }] : [];
    });
  });
  for (const { from, to } of uses) graph.setEdge(from, to, {});
  layout(graph);

  const arrows = uses.map(({ from, to, weight, cyclic, title }) => {
    const d = curve(graph.edge(from, to).points ?? []);
    const attributes = { d, class: cyclic ? "use cyclic" : "use", "stroke-width": 1 + Math.log10(weight) };
    return svg("path", attributes, svg("title", {}, title));
  });
  const head = {
    id: "head",
    markerUnits: "userSpaceOnUse",
    markerWidth: 9,
    markerHeight: 9,
    refX: 9,
    refY: 4.5,
    orient: "auto",
  };
  return svg(
    "svg",
    {},
    svg("marker", head, svg("path", { d: "M0 0L9 4.5L0 9z" })),
    ...arrows,
    ...modules.map((module, index) => box(module, graph.node(`m${index}`))),
  );
}

/** The layout's own size leaves out arrows that swing past the outermost boxes. */
function fit(drawing: SVGSVGElement): void {
  const { x, y, width, height } = drawing.getBBox();
  const size = [width + 2 * MARGIN, height + 2 * MARGIN];
  drawing.setAttribute("viewBox", [x - MARGIN, y - MARGIN, ...size].join(" "));
  drawing.setAttribute("width", String(size[0]));
}

window.addEventListener("message", ({ data: map }: MessageEvent<ToPage>) => {
  const parts = map.path.split("/").filter(Boolean);
  const crumbs = ["workspace", ...parts].map((name, depth) =>
    button("link", name, () => {
      visit(parts.slice(0, depth).join("/"));
    }),
  );
  const roles = ROLES.filter((role) => map.modules.some((module) => module.role === role));
  const keys = [...roles, ...(map.cycles.length ? ["cyclic"] : [])].map((key) => element("span", key, key));
  byId("path", HTMLElement).replaceChildren(...crumbs);
  byId("legend", HTMLElement).replaceChildren(...keys);
  byId("picture", HTMLElement).replaceChildren(map.modules.length ? picture(map) : "There are no source files here.");
  document.querySelectorAll("svg").forEach(fit);
});
visit("");
