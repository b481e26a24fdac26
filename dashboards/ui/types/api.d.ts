// The documents of the HTTP API, as far as the pages read them.

type Session = { key: string; role: string; name: string };
type JobId = { name: string; variant: string; dtype: string; backend: string };

interface Run {
  run_id: number;
  project: string;
  suite: string;
  commit?: string;
  branch?: string;
  dirty?: boolean;
  state: string;
  verdict?: string;
  notes?: string[];
  planned_jobs: number;
  finished_jobs: number;
  result_count: number;
  created_at: string;
  finished_at?: string;
  gate?: string;
  base_commit?: string;
  pull_request?: number;
  superseded_by?: number;
}

interface Progress {
  run: Run;
  waiting?: string[];
  rounds?: { undecided: number; finished: number; estimates?: Estimate[] };
}

interface Estimate {
  name: string;
  variant: string;
  machine: string;
  figure: string;
  better: string;
  ratio: number | null;
}

type Profile = {
  tool?: string;
  problem?: string;
  event?: string;
  samples?: number;
  functions?: { name: string; share: number; seconds?: number }[];
  counters?: { name: string; value: number; unit?: string }[];
  files?: string[];
};

interface Conditions {
  facts?: Record<string, number>;
  code?: string;
  device?: string;
  path?: string;
  threads?: number;
  load?: number;
  thermal?: string;
  celsius?: number;
  power?: string;
  low_power?: boolean;
  clock_mhz?: number;
  throttled?: boolean;
  os?: string;
  driver?: string;
  cpu_quota?: number;
  toolchain?: string;
  version?: string;
  settings?: string;
  defines?: Defines;
  notes?: Record<string, string>;
}

interface Machine {
  name: string;
  state: string;
  state_since: string;
  reason?: string;
  warning?: string;
  reserved_until?: string;
  labels: Record<string, string>;
  devices: { backend: string; chip: string; driver?: string; emulated?: boolean; absent?: string }[] | null;
  version: string;
  health: Conditions & { disk_free_bytes: number };
  last_seen?: string;
  open_runs: number;
}
