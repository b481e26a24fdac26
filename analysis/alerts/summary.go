package alerts

import "time"

// Summary is what an alert says of all its steps together.
type Summary struct {
	// First and Last span, in commit order, every step from its good side to its bad one.
	First, Last    time.Time
	Slower, Faster int
	// OnClearestMachine counts the steps on the machine of the group's clearest one.
	OnClearestMachine int
	// News is set if any step is recent enough to notify people of.
	News bool
}

// Summary sums up a group's steps.
func (g Group) Summary() Summary {
	s, clearest := Summary{First: g.Steps[0].Good.Place, Last: g.Steps[0].Bad.Place}, g.Clearest()
	for _, step := range g.Steps {
		if step.Slower() {
			s.Slower++
		} else {
			s.Faster++
		}
		if step.MachineID == clearest.MachineID {
			s.OnClearestMachine++
		}
		if step.Good.Place.Before(s.First) {
			s.First = step.Good.Place
		}
		if step.Bad.Place.After(s.Last) {
			s.Last = step.Bad.Place
		}
		s.News = s.News || step.News
	}
	return s
}

// Sides says which of another machine's points lie on either side of a step: those before endOfGood, and those from startOfBad on.
// The sides of a step between commits are whole commits, whenever a machine measured them.
func (s Step) Sides() (endOfGood, startOfBad Position) {
	if s.Good.Place.Equal(s.Bad.Place) {
		return s.Good.Position, s.Bad.Position
	}
	return Position{Place: s.Good.Place.Add(time.Microsecond)}, Position{Place: s.Bad.Place}
}
