// A row of each query in dashboards/queries.

type Words = string | null;
type Figure = number | null;
type Benchmark = { project: string; suite: string; name: string };
type Step = { figure: string; unit: string; before_value: number; after_value: number; change_pct: number };
type MainFigure = { figure: Words; value: Figure; unit: Words };
type Rates = { tflops: Figure; gbps: Figure; pct_of_peak: Figure };
type Speeds = Rates & { seconds: Figure; cycles: Figure };
type CommitRange = { good_commit: Words; bad_commit: Words };
type HistoryPlace = {
  series_id: number;
  project: string;
  branch: Words;
  mainline: boolean;
  subject: Words;
  author: Words;
  machine: string;
  commit_sha: Words;
  dirty: boolean;
  commit_time: string;
  measured_at: string;
  result_id: number;
};
type HistoryPoint = HistoryPlace & {
  os: Words;
  driver: Words;
  toolchain: Words;
  version: Words;
  doubtful: boolean;
};
type Outcome = { status: string; seconds: Figure; result_id: number };

type Provenance = { project: string; commit_sha: Words; commit_time: string; branch: Words; dirty: boolean; mainline: boolean };

interface Rows {
  "alert-notes": { written_at: string; author: string; action: string; note: Words };
  "alert-steps": Benchmark & JobId & Step & CommitRange & { machine: string; settings: Words; result_id: number };
  alerts: Benchmark &
    Step &
    JobId & {
      alert_id: number;
      state: string;
      commit_time: string;
      branch: Words;
      commit_sha: Words;
      good_commit: Words;
      bad_commit: Words;
      slower: number;
      faster: number;
      machine: string;
      cause: string;
      reason: string;
      bisect_command: Words;
      acknowledged_at: Words;
      acknowledged_by: Words;
      note: Words;
      found: Words;
      total: number;
      result_id: Figure;
    };
  "benchmark-series": Omit<JobId, "name"> &
    Outcome & { series_id: number; machine: string; chip: Words; reason: Words; mainline: boolean; settings: Words };
  benchmarks: Benchmark & { variants: string[]; dtypes: string[]; backends: string[]; machines: number; measured: true | null };
  branches: { branch: string };
  ceilings: { machine: string; backend: string; f32_tflops: Figure; f16_tflops: Figure; read_gbps: Figure };
  chunking: Omit<Benchmark & JobId, "name"> &
    Provenance &
    Outcome & {
      chip: Words;
      op: string;
      tflops: Figure;
      twin: Words;
      twin_seconds: Figure;
      twin_difference: Figure;
      params: {
        batch: number;
        heads: number;
        seq: number;
        head_dim: number;
        q_chunks: number;
        kv_chunks: number;
        stage?: string;
      };
    };
  commits: { project: string; commit_sha: string; subject: Words; author: Words; url: Words };
  crossover: Omit<Benchmark & JobId, "dtype"> &
    Provenance &
    Outcome & {
      chip: Words;
      op: string;
      params: { m?: number; n?: number; k?: number };
      flops: Figure;
      crossover_flops: Figure;
      route: Words;
      route_reason: Words;
      measured_at: string;
    };
  "diff-names": { name: string; kind: "branch" | "commit" | "machine" };
  decode: Benchmark &
    Provenance &
    Outcome & {
      machine: string;
      backend: string;
      chip: Words;
      op: string;
      gbps: Figure;
      pct_of_peak: Figure;
      layers: Figure;
      context: Figure;
    };
  "figure-history": HistoryPoint & { value: number };
  fleet: {
    machine: string;
    chip: Words;
    state: string;
    state_since: string;
    reason: Words;
    backends: string[];
    version: string;
    last_seen: Words;
    canary_ratio: Figure;
    failed_7d: Figure;
    lost_7d: Figure;
  };
  history: HistoryPoint &
    Speeds & { spread: Figure; max_error: Figure; build_seconds: Figure; facts: Record<string, number> | null };
  "history-after": Pick<HistoryPlace, "series_id" | "branch" | "mainline" | "result_id" | "commit_time">;
  "history-checks": Rows["history"];
  "history-failures": HistoryPlace & { status: string; reason: Words; own: boolean };
  "history-steps": Step &
    CommitRange & {
      commit_sha: Words;
      commit_time: string;
      good_result_id: number;
      bad_result_id: number;
      series_id: number;
      result_id: number;
      cause: string;
      state: string;
      alert_id: number;
    };
  "job-log": { log: Words };
  roofline: Benchmark &
    JobId &
    Provenance & { chip: string; machine: string; intensity: number; tflops: number; pct_of_peak: Figure; result_id: number };
  leaderboard: Benchmark &
    Provenance &
    JobId &
    Speeds & {
      rank: number;
      behind: boolean | null;
      chip: string;
      machine: string;
      settings: Words;
      figure: string;
      value: number;
      unit: string;
      better: string;
      flops: Figure;
      bytes: Figure;
      result_id: number;
    };
  "machine-canaries": { measured_at: string; backend: string; grade: string; seconds: Figure; usual_seconds: Figure };
  "machine-conditions": Benchmark &
    JobId &
    Omit<MainFigure, "figure"> & {
      status: string;
      result_id: number;
      measured_at: string;
      suspect: boolean;
      conditions: Conditions;
    };
  "machine-events": { changed_at: string; old_state: string; new_state: string; reason: Words };
  "open-runs": Rows["runs"] & { total: number; running: number };
  result: Benchmark &
    JobId &
    Outcome &
    MainFigure &
    Rates & {
      measured_at: string;
      branch: Words;
      commit_sha: Words;
      dirty: boolean;
      run_id: number;
      machine: string;
      chip: Words;
      reason: Words;
      regression: Words;
      emulated: boolean;
      excluded: boolean;
      mainline: boolean;
      throttled: boolean;
      suspect: boolean;
      spread: Figure;
      timer: Words;
      cycles: Figure;
      max_error: Figure;
      worst_row_error: Figure;
      wall_seconds: Figure;
      device_seconds: Figure;
      build_seconds: Figure;
      samples: number[] | null;
      batch: Figure;
      stop: Words;
      seed: Figure;
      op: string;
      params: Record<string, unknown> | null;
      conditions: Conditions;
      log: Words;
      profile: Profile | null;
      twin: { variant: string; max_abs_diff: Figure; seconds: Figure; not_compared?: string } | null;
      reproduce: Words;
      metrics: Record<string, number> | null;
      metric_units: Record<string, { unit?: string; better?: string; side?: boolean }> | null;
    };
  "run-comparisons": JobId & {
    machine: string;
    change: string;
    reason: Words;
    ratio: Figure;
    ratio_low: Figure;
    ratio_high: Figure;
    figure: Words;
    unit: Words;
    better: Words;
    base_value: Figure;
    head_value: Figure;
    rounds: number;
    min_effect: number;
    detectable: Figure;
    explanation: string[] | null;
  };
  "run-exclusion": { excluded_reason: Words };
  "run-grid": JobId &
    MainFigure & {
      machine: string;
      status: string;
      reason: Words;
      reproduce: Words;
      regressed: boolean;
      tflops: Figure;
      gbps: Figure;
      max_error: Figure;
      emulated: boolean;
      doubtful: boolean;
      result_id: Figure;
      job_id: Figure;
    };
  "run-logs": JobId & { job_id: number; machine: string; bytes: number; live: Words };
  runs: {
    run_id: number;
    created_at: string;
    finished_at: Words;
    project: string;
    suite: string;
    branch: Words;
    commit_sha: Words;
    dirty: boolean;
    state: string;
    verdict: Words;
    planned_jobs: number;
    finished_jobs: number;
    notes: string[];
    excluded_reason: Words;
  };
  "series-figures": { figure: string; unit: string; better: Words; judged: boolean };
  "studied-machines": { machine: string; project: string; chunked: boolean; multiplied: boolean; backends: number };
  suites: { project: string; suite: string; counts_flops: boolean };
}
