// The documents of /tunings.

type Defines = Record<string, number | boolean | string>;
type Measured = { defines?: Defines; figure?: string; value?: number; unit?: string };
type ValueEffect = { value: string; tries: number; failures: number; speed: number };

interface Trial extends Measured {
  machine: string;
  status: string;
  reason?: string;
  better?: string;
  rows?: number;
  dropped?: boolean;
}

interface Winner extends Measured {
  changed: boolean;
  speedup: number | null;
  speedup_low?: number;
  speedup_high?: number;
}

interface TuningTask extends JobId {
  chip: string;
  tries: number;
  best?: Trial;
  winner?: Winner;
}

interface TuningDetail extends TuningTask {
  trials: Trial[];
  effects: { name: string; share: number; values: ValueEffect[] }[];
}

interface Tuning {
  tuning_id: number;
  project: string;
  suite: string;
  commit?: string;
  state: string;
  verdict?: string;
  notes?: string[];
  waiting?: string[];
  created_at: string;
  finished_at?: string;
  tasks: TuningTask[];
  winners: Winner[];
}
