// Command composefile prints a Compose file as Docker would see it, as JSON. It is a module of its own,
// because compose-go would change the version of a library that the Temporal server uses.
package main

import (
	"context"
	"log"
	"os"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: composefile FILE [NAME=VALUE...]")
	}
	if err := show(os.Args[1], types.NewMapping(os.Args[2:])); err != nil {
		log.Fatal(err)
	}
}

// show reads neither the environment nor a .env file.
func show(file string, variables types.Mapping) error {
	ctx := context.Background()
	details, err := loader.LoadConfigFiles(ctx, []string{file}, "")
	if err != nil {
		return err
	}
	details.Environment = variables
	project, err := loader.LoadWithContext(ctx, *details)
	if err != nil {
		return err
	}
	document, err := project.MarshalJSON()
	if err == nil {
		_, err = os.Stdout.Write(document)
	}
	return err
}
