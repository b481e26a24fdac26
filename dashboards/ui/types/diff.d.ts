// What POST /api/v1/diffs answers.

interface DiffSide {
  commit?: string;
  commit_time: string;
  measured_at: string;
  runs: number[];
}

interface DiffComparison extends JobId {
  suite: string;
  machine: string;
  base_machine?: string;
  settings?: string;
  outcome: string;
  change: string;
  reason?: string;
  figure?: string;
  unit?: string;
  better?: string;
  ratio: Figure;
  ratio_low: Figure;
  ratio_high: Figure;
  min_effect: number;
  base_value?: number;
  head_value?: number;
  base_status?: string;
  head_status?: string;
  base_result_id?: number;
  head_result_id?: number;
}

interface Diff {
  project: string;
  base: string;
  head: string;
  suites: { suite: string; base: DiffSide | null; head: DiffSide | null; settle?: string }[];
  evidence: string;
  notes?: string[];
  counts: { outcome: string; count: number }[];
  comparisons: DiffComparison[];
  sql: string;
}
