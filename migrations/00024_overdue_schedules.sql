-- +goose Up
ALTER TABLE kfarm.schedules ADD COLUMN due_at timestamptz;
COMMENT ON COLUMN kfarm.schedules.due_at IS 'When Temporal said that it would fire. It moves on only after a firing, so a past one tells of a missed firing.';
