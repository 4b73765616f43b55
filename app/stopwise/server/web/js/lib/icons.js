// Line icons on a 24 by 24 grid.

import { h } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";
const SHAPES = {
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  book: "M12 6.5C10 5 7 4.5 4 5v13c3-.5 6 0 8 1.5 2-1.5 5-2 8-1.5V5c-3-.5-6 0-8 1.5v13",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  image: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9v.1",
  invite: "M9 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M2.5 20c.5-3 3-5 6.5-5s6 2 6.5 5M19 8v6M16 11h6",
  pause: "M9 5v14M15 5v14",
  play: "M7 4.5v15L19 12z",
  plus: "M12 5v14M5 12h14",
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 16.8v.1`,
  restart: "M4 4v5h5M4.5 9A8 8 0 1 1 4 13",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5 20 20",
  settings: "M4 8h9M17 8h3M4 16h3M11 16h9M15 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4M9 14a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  skip: "M6 5.5v13l9-6.5zM18 5.5v13",
  table: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 10v9",
  tag: "M4 4h7.5l9 9-7.5 7.5-9-9zM8.5 8.5v.1",
  text: "M5 6h14M5 10h14M5 14h14M5 18h8",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  trend: "M4 4v16h16M8.5 6c1 6.5 4 9 11 9.5",
  undo: "M9 5 4 10l5 5M4 10h10.5a5 5 0 0 1 0 10H11",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: SHAPES[name] }));
