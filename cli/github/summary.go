package github

import (
	"errors"
	"os"
)

// Text writes Markdown in at most limit bytes, as far as it can.
type Text func(limit int) string

// AddSummary appends to a step's summary. GitHub drops the whole of one that is past its limit, earlier commands' parts too.
func AddSummary(path string, text Text) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	const gap = "\n\n"
	room := maxSummaryBytes - int(info.Size()) - len(gap)
	content := text(room)
	if len(content) > room {
		return errors.New("the step has used up its 1 MiB")
	}
	_, err = file.WriteString(gap + content)
	return err
}
