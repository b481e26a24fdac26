package health

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// machine applies the rules at the orchestrator's default pace.
type machine struct {
	past      []Reading
	now       time.Time
	ailing    bool
	incidents int
}

const interval, recheck, minDuration = 15 * time.Minute, 90 * time.Second, 3 * time.Minute

func (m *machine) read(seconds float64) {
	grade, usual := Evidence{Past: m.past}.Judge(seconds)
	m.past = append([]Reading{{At: m.now, Seconds: seconds, Grade: grade, InIncident: m.ailing}}, m.past[:min(len(m.past), 99)]...)
	if _, begins := Begins(m.past, usual, minDuration); begins && !m.ailing {
		m.ailing, m.incidents = true, m.incidents+1
	} else if Ends(m.past, minDuration) {
		m.ailing = false
	}
	if grade == Good && !m.ailing {
		m.now = m.now.Add(interval)
	} else {
		m.now = m.now.Add(recheck)
	}
}

func TestANoisyMachineDoesNotFlap(t *testing.T) {
	for _, noise := range []float64{0.01, 0.05, 0.15, 0.3} {
		rng, m := rand.New(rand.NewPCG(1, 2)), new(machine)
		// About a month, with one reading in twenty spoilt by a neighbour.
		for range 3000 {
			seconds := math.Exp(noise * rng.NormFloat64())
			if rng.IntN(20) == 0 {
				seconds *= 2
			}
			m.read(seconds)
		}
		require.Zero(t, m.incidents, "noise of %g", noise)
	}
}

func TestASlowMachineIsCaughtThroughItsNoise(t *testing.T) {
	rng, m := rand.New(rand.NewPCG(3, 4)), new(machine)
	readings := func(n int, speed float64) bool {
		for range n {
			m.read(speed * math.Exp(0.02*rng.NormFloat64()))
		}
		return m.ailing
	}
	require.False(t, readings(50, 1))
	require.False(t, readings(3, 1.25))
	require.True(t, readings(1, 1.25))
	require.True(t, readings(2, 1))
	require.False(t, readings(1, 1))
}

func TestABurstOfReadingsIsNotEnough(t *testing.T) {
	now := time.Now()
	var readings []Reading
	for i := range 10 {
		readings = append(readings, Reading{At: now.Add(-time.Duration(i) * time.Second), Grade: Failed})
	}
	_, begins := Begins(readings, 1, minDuration)
	require.False(t, begins)

	healthy := now.Add(-time.Hour)
	incident, begins := Begins([]Reading{{At: now, Grade: Wrong}, {At: healthy, Grade: Good}}, 1, minDuration)
	require.True(t, begins, "a wrong answer is never noise")
	require.Equal(t, healthy, incident.Since)
}
