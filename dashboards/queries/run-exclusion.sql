SELECT excluded_reason FROM runs WHERE run_id = @run::bigint
