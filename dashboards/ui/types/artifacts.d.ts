// A file that a job kept, as the HTTP API lists it.

interface Artifact extends JobId {
  artifact_id: number;
  job_id: number;
  machine: string;
  paired?: boolean;
  side: string;
  file: string;
  size: number;
  left_out?: string;
}
