-- Postgres runs this once, when its volume is new. Neither owner is a superuser.
\getenv kfarm_password KFARM_DB_PASSWORD
\getenv temporal_password TEMPORAL_DB_PASSWORD

-- CREATEROLE lets the orchestrator make the read-only login for users' SQL.
CREATE ROLE orchestrator LOGIN CREATEROLE PASSWORD :'kfarm_password';
CREATE DATABASE farm OWNER orchestrator;

CREATE ROLE temporal LOGIN PASSWORD :'temporal_password';
CREATE DATABASE temporal OWNER temporal;
CREATE DATABASE temporal_visibility OWNER temporal;

REVOKE ALL ON DATABASE farm, temporal, temporal_visibility, postgres FROM PUBLIC;

-- These let the orchestrator bound the disk and memory of users' SQL.
GRANT SET ON PARAMETER temp_file_limit, log_min_messages TO orchestrator;
\connect farm
REVOKE EXECUTE ON FUNCTION set_config FROM PUBLIC;
GRANT EXECUTE ON FUNCTION set_config TO orchestrator WITH GRANT OPTION;
