// What pages and charts are made of.

type Child = Node | string | number | false | null | undefined | Child[];

/** `key` is the last part of an address such as /runs/12. */
type Visit = { key: string; query: URLSearchParams };
type Page = (visit: Visit) => Promise<Child[]>;

type Tone = "good" | "bad" | "warning" | "active" | "neutral";

/** A point without a tip only shapes a line. */
type Point = { x: number; y: number; tip?: () => Child[]; href?: string; hollow?: boolean };
type Shape = "circle" | "diamond" | "square" | "cross" | "gap";
type BandPoint = { x: number; low: number; middle: number; high: number };
type Mark = { x: number; label: string; color: string; dashed?: boolean; range?: [number, number] };
/** How the ends of a zoom are written in the address, where values of x would not mean the same tomorrow. */
type ZoomCode = { write: (zoom: [number, number]) => string[]; read: (ends: string[]) => number[] };

interface Trace {
  label: string;
  color: string;
  points: Point[];
  line?: "solid" | "faint" | "dashed";
  band?: BandPoint[];
  radius?: number;
  shape?: Shape;
  /** Stands beside its last point. */
  tag?: string;
  /** Its points have no value, and stand so many pixels above the x axis. */
  rail?: number;
}

interface Axis {
  label?: string;
  format: (value: number) => string;
  log?: boolean;
  fromZero?: boolean;
  /** Milliseconds since 1970, with ticks at round times. */
  time?: boolean;
  /** Ticks only at whole numbers. */
  whole?: boolean;
  /** The least pixels between ticks. */
  space?: number;
  /** Room at each end, as a share of the range. */
  margin?: number;
  zoom?: ZoomCode;
}

interface Chart {
  label: string;
  x: Axis;
  y: Axis;
  traces: Trace[];
  marks?: Mark[];
  height?: number;
}
