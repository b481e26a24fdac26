// A shared link, as the HTTP API gives it.

interface Share {
  id: number;
  name: string;
  page: string;
  run_id?: number;
  token_id: number;
  token_name: string;
  created_at: string;
  expires_at: string;
  secret?: string;
}
