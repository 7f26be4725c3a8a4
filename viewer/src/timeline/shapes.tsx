// What is drawn over a timeline's colours, in a form that both a canvas and an exported SVG can take.

export interface Outline {
  /** As SVG's `d`. */
  path: string;
  fill?: string;
  stroke?: string;
  width?: number;
  dash?: number[];
  alpha?: number;
}

/** Centred at its place. The halo keeps arrows from striking it through. */
export interface Label {
  text: string;
  x: number;
  y: number;
  fill: string;
  halo: string;
}

export type Shape = Outline | Label;

const haloWidth = 4;

export function point(x: number, y: number): string {
  return `${Math.round(x * 100) / 100} ${Math.round(y * 100) / 100}`;
}

export function rectangle(x: number, y: number, width: number, height: number): string {
  return `M${point(x, y)}l${point(width, 0)}l${point(0, height)}l${point(-width, 0)}z`;
}

export function contextOf(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
): CanvasRenderingContext2D {
  canvas.width = width;
  canvas.height = height;
  const context = canvas.getContext("2d");
  if (context === null) throw new Error("this browser cannot draw on a canvas");
  return context;
}

let measuring: CanvasRenderingContext2D | undefined;

export function textWidth(text: string, font: string): number {
  measuring ??= contextOf(document.createElement("canvas"), 1, 1);
  measuring.font = font;
  return measuring.measureText(text).width;
}

export function paint(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
  shapes: Shape[],
  font: string,
): void {
  const context = contextOf(
    canvas,
    Math.round(width * devicePixelRatio),
    Math.round(height * devicePixelRatio),
  );
  context.scale(canvas.width / width, canvas.height / height);
  Object.assign(context, { lineJoin: "round", font, textAlign: "center", textBaseline: "middle" });
  for (const shape of shapes) {
    context.save();
    if ("text" in shape) {
      Object.assign(context, { strokeStyle: shape.halo, lineWidth: haloWidth, fillStyle: shape.fill });
      context.strokeText(shape.text, shape.x, shape.y);
      context.fillText(shape.text, shape.x, shape.y);
    } else {
      const path = new Path2D(shape.path);
      const { alpha = 1, width: lineWidth = 1, dash = [], stroke, fill } = shape;
      Object.assign(context, { globalAlpha: alpha, lineWidth, strokeStyle: stroke, fillStyle: fill });
      context.setLineDash(dash);
      if (fill !== undefined) context.fill(path);
      if (stroke !== undefined) context.stroke(path);
    }
    context.restore();
  }
}

export function SvgShapes({ shapes }: { shapes: Shape[] }) {
  return (
    <g stroke-linejoin="round" text-anchor="middle" dominant-baseline="central" paint-order="stroke">
      {shapes.map((shape) =>
        "text" in shape ? (
          <text x={shape.x} y={shape.y} fill={shape.fill} stroke={shape.halo} stroke-width={haloWidth}>
            {shape.text}
          </text>
        ) : (
          shape.path && (
            <path
              d={shape.path}
              fill={shape.fill ?? "none"}
              stroke={shape.stroke}
              stroke-width={shape.width}
              stroke-dasharray={shape.dash?.join()}
              opacity={shape.alpha}
            />
          )
        ),
      )}
    </g>
  );
}
