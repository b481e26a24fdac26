// Command gen writes Grafana's dashboards into a directory.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen DIRECTORY")
	}
	for _, builder := range []*page{overview(), history(), leaderboard(), machine()} {
		if err := write(os.Args[1], builder); err != nil {
			log.Fatal(err)
		}
	}
}

func write(dir string, builder *page) error {
	board, err := builder.Build()
	if err != nil {
		return err
	}
	for i, item := range board.Panels {
		item.Panel.Id = new(uint32(i + 1))
	}
	if err := board.Validate(); err != nil {
		return err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(board); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, *board.Uid+".json"), text.Bytes(), 0o644)
}
