// Saves the timelines as they are on the screen. The PNG is a picture of the SVG.
import { h, render } from "preact";
import type { DrawnLane } from "../timeline/overview";
import { contextOf } from "../timeline/shapes";
import type { Drawn } from "../timeline/timeline";
import { Sheet } from "./sheet";

export type Format = "png" | "svg";

const pngScale = 2;
// What XML cannot hold, not even escaped.
const notXml = /[^\t\n\r -\uFFFD]/g;

function toSvg(timelines: Drawn[], lanes: DrawnLane[]): string {
  const holder = document.createElement("div");
  render(h(Sheet, { timelines, lanes }), holder);
  return new XMLSerializer().serializeToString(holder.children[0]).replace(notXml, "\uFFFD");
}

async function toPng(svg: string): Promise<Blob | null> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  contextOf(canvas, pngScale * image.width, pngScale * image.height).drawImage(
    image,
    0,
    0,
    canvas.width,
    canvas.height,
  );
  return new Promise((done) => canvas.toBlob(done));
}

export async function saveView(format: Format, timelines: Drawn[], lanes: DrawnLane[]): Promise<void> {
  if (timelines.length === 0) return;
  const svg = toSvg(timelines, lanes);
  const content = format === "svg" ? new Blob([svg], { type: "image/svg+xml" }) : await toPng(svg);
  if (content === null) return;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = `timeline.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
