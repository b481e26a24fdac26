package ipu

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// card is one IPU as gc-inventory describes it. What it does not say is zero.
type card struct {
	id, board, architecture, driver string
	// fault is the error state of an unhealthy IPU.
	fault             string
	clockMHz, celsius float64
	emulated          bool
}

func (c card) chip() string {
	name := "Graphcore " + cmp.Or(c.board, "IPU")
	if c.architecture != "" {
		name += " (" + c.architecture + ")"
	}
	return name
}

// memoryBytes is needed before Poplar can be asked. Only the first generation is smaller.
func (c card) memoryBytes() int64 {
	if c.architecture == "ipu1" {
		return 1216 * 262_144
	}
	return 1472 * 638_976
}

func (s sdk) inventory() ([]card, error) {
	output, err := s.runTool("gc-inventory", "-j")
	if err != nil {
		return nil, err
	}
	return parseInventory(output)
}

// attributes are lenient, because keys and the types of their values drift between SDK releases.
type attributes map[string]any

func (a attributes) text(key string) string {
	if value := a[key]; value != nil && value != "N/A" {
		return strings.TrimSpace(fmt.Sprint(value))
	}
	return ""
}

// number reads values such as "1330MHz" and "39.2 C".
func (a attributes) number(key string) float64 {
	var value float64
	if _, err := fmt.Sscanf(a.text(key), "%f", &value); err != nil {
		return 0
	}
	return value
}

func parseInventory(output []byte) ([]card, error) {
	var inventory struct{ Devices []attributes }
	// The driver's log lines may come first.
	start := max(0, bytes.IndexByte(output, '{'))
	if err := json.NewDecoder(bytes.NewReader(output[start:])).Decode(&inventory); err != nil {
		return nil, fmt.Errorf("gc-inventory -j printed %.200q, which is not an inventory: %w", output, err)
	}
	var cards []card
	for _, a := range inventory.Devices {
		target := strings.ToLower(a.text("target"))
		// A multi-IPU device is a group of IPUs that are listed on their own too.
		if strings.HasPrefix(target, "multi") || !isDeviceID(a.text("id")) {
			continue
		}
		c := card{
			id: a.text("id"), board: cmp.Or(a.text("board variant"), a.text("board type")),
			architecture: a.text("ipu architecture"), driver: a.text("driver version"),
			clockMHz: a.number("clock"), celsius: a.number("average die temp"),
			emulated: target == "emulated",
		}
		if state := a.text("ipu error state"); !strings.EqualFold(state, "no errors") {
			c.fault = state
		}
		cards = append(cards, c)
	}
	return cards, nil
}

// chooseCards keeps the healthy IPUs of one kind, so that a machine's results are comparable.
func chooseCards(cards []card, wantedID string) (usable []card, unhealthy int, err error) {
	if len(cards) == 0 {
		return nil, 0, backend.NoDevice("gc-inventory lists no IPU; the option %s=true checks correctness without one", OptionModel)
	}
	if wantedID != "" && !slices.ContainsFunc(cards, func(c card) bool { return c.id == wantedID }) {
		return nil, 0, backend.NoDevice("gc-inventory lists no IPU with the ID %s, which the option %s names", wantedID, OptionDevice)
	}
	var faults []string
	for _, c := range cards {
		switch {
		case wantedID != "" && c.id != wantedID:
		case c.fault != "":
			faults = append(faults, fmt.Sprintf("IPU %s reports %q", c.id, c.fault))
		case len(usable) == 0 || c.chip() == usable[0].chip():
			usable = append(usable, c)
		}
	}
	if len(usable) == 0 {
		return nil, len(faults), backend.Broken("no IPU is healthy: %s", strings.Join(faults, ", "))
	}
	return usable, len(faults), nil
}
